"""The inputs and results in a function's signature, of which a training step has thousands."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from graphstore.syntax import canonical
from graphstore.syntax.attributes import COMMON_TYPE
from graphstore.syntax.holes import BARE_ID, STRING, SUFFIX_ID, Hole
from graphstore.syntax.parser import Parser

_ENTRY = rf"{BARE_ID} = (?:{canonical.PLAIN_STRING}|(?:0|[1-9][0-9]{{0,8}}) : i(?:32|64)|true|false)"
_KEY = re.compile(rf"({BARE_ID}) = (?:{STRING})?")


class Parameter(NamedTuple):
    type: str
    attributes: str = "{}"
    name: str = ""
    location: str | None = None


def readers(
    parser: Parser, *, inputs: bool = False, named: bool = False
) -> tuple[Callable[[], Parameter], Callable[[], list[Parameter]]]:
    """Of any one parameter, and of a run of usual ones: what `Scanner.separated` takes."""
    return partial(_parameter, parser, inputs, named), partial(_usual_parameters, parser, inputs, named)


def _parameter(parser: Parser, located: bool, named: bool) -> Parameter:
    name = parser.value_name() if named else ""
    if named:
        parser.expect(":")
    type = parser.type()
    attributes = canonical.dictionary(parser.dictionary()) if parser.peek("{") else "{}"
    return Parameter(type, attributes, name, parser.location() if located else None)


@cache
def _usual() -> re.Pattern[str]:
    """A parameter that is in its one spelling if its keys are in order, and the comma after it."""
    return re.compile(
        rf"(?:(?P<name>%{SUFFIX_ID}): )?(?P<type>{COMMON_TYPE.pattern})"
        rf"(?: (?P<attributes>\{{{_ENTRY}(?P<more>(?:, {_ENTRY})*)\}}))?"
        rf"(?: (?P<location>loc\((?:#?{BARE_ID}|{STRING})\)))?, "
    )


def _usual_parameters(parser: Parser, located: bool, named: bool) -> list[Parameter]:
    parameters, position, match = [], parser.position, _usual().match
    while not parser.hides_shapes and (found := match(parser.text, position)):
        name, type, attributes, more, location = found.groups()
        if bool(name) != named or (location and not located) or (more and not _has_keys_in_order(attributes)):
            break
        name = name and parser.hole(Hole.NAME, position, name, found.end("name"))
        attributes = attributes and parser.with_literals(*found.span("attributes"))
        location = location and parser.hole(Hole.LOCATION, found.start("location"), location, found.end("location"))
        parameters.append(Parameter(type, attributes or "{}", name or "", location))
        position = found.end()
    if parameters:
        parser.advance(position)
    return parameters


def _has_keys_in_order(dictionary: str) -> bool:
    keys = _KEY.findall(dictionary)
    return keys == sorted(set(keys))
