"""The grammar of statements: ops, block labels, aliases and the resource footer.

The parser never descends into a region. It stops at the opening brace, and once the region has been
read, the statement is parsed again and told where to resume. So nesting costs no stack.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, Protocol, cast

from graphstore.errors import counted
from graphstore.facts import Trait, facts_of
from graphstore.syntax.aliases import Aliases
from graphstore.syntax.attributes import AttributeParser
from graphstore.syntax.form import Argument, Body, Contents, Ending, Form
from graphstore.syntax.holes import MEMBER, PATTERNS, STRING, SUFFIX_ID, Hole
from graphstore.syntax.scanner import TRIVIA, T, UnknownSyntaxError

_RESULT = rf"%{SUFFIX_ID}(?:{TRIVIA}:{TRIVIA}[0-9]+)?{TRIVIA}"
_RESULTS_AHEAD = re.compile(rf"(?:%{SUFFIX_ID}, (?=%))*+(?>{_RESULT})(?>,{TRIVIA}{_RESULT})*+=")
_MEMBER = re.compile(MEMBER)
_USUAL_OPERAND = re.compile(PATTERNS[Hole.NAME])
_USUAL_OPERANDS = re.compile(f"(?:{PATTERNS[Hole.NAME]}, )++")
_PLAIN_OP_NAME = re.compile(r'"[A-Za-z0-9_$.]+"(?=\()')
_ALIAS_NAME = re.compile(r"[#!][A-Za-z0-9_$\-]+")
_RESOURCES = re.compile(rf'\{{-#(?:{STRING}|[^"#]+|#(?!-\}}))*+#-\}}')

Remembered = dict[int, tuple[object, int, list[tuple[Hole, int, int]]]]
"""By where a part of a statement starts: what it said, where it ends, and its holes."""


class Label(NamedTuple):
    name: str
    arguments: list[Argument]


class Definition(NamedTuple):
    """An alias, or the resource footer, which has no name."""

    name: str
    text: str


class Closed(NamedTuple):
    """A region that has been read. Without an offset, its closing brace follows the opening one."""

    offset: int | None
    contents: Contents


class RegionOpens(Exception):  # noqa: N818 - not an error
    """The statement can't go on before the region that starts here is read."""


class CustomSyntax(Protocol):
    @property
    def name(self) -> str: ...

    def parse(self, parser: "Parser", op: Form) -> None: ...


class Parser(AttributeParser):
    def __init__(
        self,
        text: str,
        position: int,
        syntaxes: Mapping[str, CustomSyntax],
        *,
        closed: Iterable[Closed] = (),
        aliases: Aliases | None = None,
        recording: bool = False,
        remembered: Remembered | None = None,
    ) -> None:
        super().__init__(text, position, aliases=aliases, recording=recording)
        self._syntaxes = syntaxes
        self._closed = list(closed)
        self._remembered = {} if remembered is None else remembered
        self._regions_read = 0
        self.holes_before_resume = 0
        self.declared: list[Argument] = []
        """Arguments that the statement has named for its next region."""

    def statement(self) -> Form | Label | Definition:
        if label := self.optional_hole(Hole.LABEL):
            arguments = self.enclosed("(", self.argument) if self.peek("(") else []
            self.expect(":")
            return Label(label, arguments)
        if self.peek("{-#"):
            return Definition("", self.match(_RESOURCES) or self.fail("this '{-#' is never closed"))
        if self.peek("#") or self.peek("!"):
            return self._alias_definition()
        return self._op()

    def once(self, read: Callable[[], T]) -> T:
        """Reads a long part ahead of a region, or takes it from when the statement was parsed up to that region."""
        start = self.position
        if start in self._remembered:
            found, end, holes = self._remembered.pop(start)
            self.replay(holes, end)
            return cast("T", found)
        before, result = len(self.holes), read()
        self._remembered[start] = (result, self.end, self.holes[before:])
        return result

    def _alias_definition(self) -> Definition:
        start = self.position
        name = self.require(_ALIAS_NAME, "an alias name")
        name_end = self.end
        self.expect("=")
        if name.startswith("#") and self.peek("loc"):
            return Definition(self.hole(Hole.ALIAS, start, name, name_end), self.location() or "")
        if name in self.aliases.expansions:
            self.fail(f"the alias {name} is defined twice", start)
        start = self.position
        self.aliases.expansions[name] = self.unrecorded(self._attribute if name[0] == "#" else self._type)
        return Definition(name, self.text[start : self.end])

    def _op(self) -> Form:
        start, results = self.position, []
        if self.peek("%"):
            results = self.separated(self._result_group)
            self.expect("=")
        op = self.generic_op() if self.peek('"') else self._custom_op()
        named = sum(count for _, count in results)
        if results and named != len(op.result_types):
            has = counted(len(op.result_types), "result")
            self.fail(f"'{op.name}' has {has}, but {counted(named, 'name')} to the left of '='", start)
        op.results = results
        return op

    def _result_group(self) -> tuple[str, int]:
        name = self.value_name()
        count = self.integer() if self.accept(":") else 1
        if count < 1:
            self.fail("a name stands for at least one result", self.end - 1)
        return name, count

    def generic_op(self) -> Form:
        start = self.position
        if name := self.match(_PLAIN_OP_NAME):
            # The mask hides every string, and keeps the names of ops apart by other means.
            self.hole(Hole.STRING, start, name)
        elif (name := self.literal_string("an op name in quotes")) == '""':
            self.fail("an op's name can't be empty", start)
        op = Form(name[1:-1])
        self.generic_parts(op)
        return self._finish(op, start)

    def generic_parts(self, op: Form) -> None:
        """All that follows the op's name in generic form, up to its location."""
        op.operands = self.enclosed("(", self.operand, self._usual_operands)
        if self.peek("["):
            op.successors = self.enclosed("[", self.successor)
        if self.accept("<"):
            op.properties = (self.dictionary() or {"": "{}"}) if self.peek("{") else {"": self.attribute()}
            self.expect(">")
        if self.accept("("):
            op.regions = self.separated(self.region)
            self.expect(")")
        self.optional_dictionary(op)
        self.expect(":")
        op.operand_types, op.result_types = self.signature()

    def _custom_op(self) -> Form:
        start = self.position
        name = self.word("an op")
        try:
            syntax = self._syntaxes[name]
        except KeyError:
            raise UnknownSyntaxError(start, name) from None
        op = Form(syntax.name)
        syntax.parse(self, op)
        return self._finish(op, start)

    def _finish(self, op: Form, start: int) -> Form:
        if len(op.operands) != len(op.operand_types):
            types = counted(len(op.operand_types), "type")
            self.fail(f"'{op.name}' has {counted(len(op.operands), 'operand')}, but {types} for them", start)
        op.location = self.location() or op.location
        facts = facts_of(op.name)
        if Trait.UNREGISTERED not in facts.traits:
            op.properties.pop("", None)
            inherent = {name: op.attributes.pop(name) for name in facts.properties & op.attributes.keys()}
            op.properties = {**facts.defaults, **op.properties, **inherent}
        return op

    def value_name(self) -> str:
        return self.optional_hole(Hole.NAME) or self.expected("a value such as '%name'")

    def operand(self) -> str:
        """A `#1` is part of the name's hole, unless there is space before it."""
        name = self.value_name()
        return name + (self.match(_MEMBER) or "")

    def operands(self) -> list[str]:
        return self.separated(self.operand, self._usual_operands)

    def _usual_operands(self) -> list[str]:
        """Real programs have ops with ten thousand operands."""
        start = self.position
        listed = _USUAL_OPERAND.finditer(self.text, start, self.end) if self.match(_USUAL_OPERANDS) else ()
        return self.holes_of(Hole.NAME, listed)

    def at_operand(self) -> bool:
        """Whether a value comes next that isn't a result of the next statement."""
        return self.peek("%") and not _RESULTS_AHEAD.match(self.text, self.position)

    def successor(self) -> str:
        return self.optional_hole(Hole.LABEL) or self.expected("a block such as '^name'")

    def argument(self) -> Argument:
        name = self.value_name()
        self.expect(":")
        return Argument(name, self.type(), self.location())

    def location(self) -> str | None:
        """The location that comes next, if one does. `locations` checks what is in the parentheses."""
        start = self.position
        if not self.accept("loc"):
            return None
        if not self.peek("("):
            self.expected("'('")
        self.balanced()
        return self.hole(Hole.LOCATION, start, self.text[start : self.end])

    def at_dictionary(self) -> bool:
        return self.peek("{") and not self.peek("{-#")

    def optional_dictionary(self, op: Form) -> None:
        start = self.position
        for name, value in (self.dictionary() if self.at_dictionary() else {}).items():
            if op.attributes.setdefault(name, value) != value:
                self.fail(f"the attribute {name} is given twice", start)

    def region(self, *, has_block: bool = False, terminator: str | None = None) -> Body:
        """A region in braces. It has one block if `has_block`, or if it has a terminator to imply."""
        start = self.position
        self.expect("{")
        if self._regions_read == len(self._closed):
            raise RegionOpens
        offset, contents = self._closed[self._regions_read]
        body = Body(contents, self.declared, written=self._regions_read)
        self.declared = []
        self._regions_read += 1
        self.holes_before_resume = len(self.holes)
        if offset is not None:
            self.advance(offset)
        self.expect("}")

        if body.arguments and contents.labelled:
            self.fail("this region's arguments are named before it, so its first block takes no label", start)
        if has_block or terminator or body.arguments:
            body.contents = contents._replace(blocks=max(contents.blocks, 1))
        if terminator:
            if contents.blocks > 1:
                self.fail("this region can hold only one block", start)
            if not contents.ending or Trait.TERMINATOR not in facts_of(contents.ending.name).traits:
                body.implied.append(Form(terminator))
                body.contents = body.contents._replace(ending=Ending(terminator, ()))
        return body


def parse_attribute(text: str) -> str:
    """The one spelling of an attribute or type that stands alone in the text."""
    parser = AttributeParser(text)
    attribute = parser.attribute()
    if parser.position < len(text):
        parser.expected("the end of the attribute")
    return attribute
