"""The grammar inside `loc(...)`, checked once for each distinct shape of location."""

import re

import polars as pl

from graphstore.sources import Source
from graphstore.syntax.attributes import AttributeParser
from graphstore.syntax.holes import STRING
from graphstore.syntax.scanner import ParseError

ALIAS = r"#[A-Za-z0-9_$.\-]+"
_ALIAS = re.compile(ALIAS)


class _LocationParser(AttributeParser):
    def whole(self) -> None:
        self.expect("loc")
        self.expect("(")
        self._location()
        self.expect(")")

    def _location(self) -> None:
        if self.accept("callsite"):
            self.open("(")
            self._location()
            self.expect("at")
            self._location()
            self.close(")")
        elif self.accept("fused"):
            if self.peek("<"):
                self.balanced()
            self.enclosed("[", self._location)
        elif self.peek('"'):
            self.literal_string()
            self._after_string()
        elif self.match(_ALIAS):
            if self.peek("<"):
                self.balanced()
        elif not self.accept("unknown"):
            self.expected("a location")

    def _after_string(self) -> None:
        if self.peek("("):
            self.open("(")
            self._location()
            self.close(")")
        elif self.accept(":"):
            self.integer()
            if self.accept(":"):
                self.integer()
                if self.accept("to"):
                    if not self.peek(":"):
                        self.integer()
                    self.expect(":")
                    self.integer()


def _fault(location: str) -> ParseError | None:
    try:
        _LocationParser(location).whole()
    except ParseError as error:
        return error
    return None


def check_locations(locations: pl.Series, aliases: pl.Series, source: Source) -> None:
    """Raises for the first location that is malformed, or that names none of the aliases."""
    locations = locations.cast(pl.String)
    bare = locations.str.replace_all(STRING, '""')
    shapes = bare.str.replace_all("[0-9]+", "0")
    for shape in shapes.unique(maintain_order=True):
        if _fault(shape):
            location = locations.filter(shapes == shape)[0]
            fault = _fault(location) or ParseError(0, "this location is malformed")
            raise ParseError(source.text().find(location) + fault.offset, fault.message)
    named = bare.str.extract_all(ALIAS).explode(empty_as_null=False)
    undefined = named.filter(~named.is_in(aliases.implode()) & ~named.str.contains(".", literal=True))
    if len(undefined):
        raise undefined_alias(undefined[0], source)


def undefined_alias(name: str, source: Source) -> ParseError:
    use = re.search(re.escape(name) + r"(?![A-Za-z0-9_$.\-])", source.text())
    return ParseError(use.start() if use else 0, f"the alias {name} is not defined")
