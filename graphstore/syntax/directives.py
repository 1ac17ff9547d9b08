"""The parts that a custom syntax is described with. Each both parses and prints its part.

Printing needn't guard against ops that the syntax can't express. The printer reads its own text back,
and falls back on the generic form if that differs or a directive raises LookupError or ValueError.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from graphstore.syntax import canonical
from graphstore.syntax.form import Form
from graphstore.syntax.parser import Parser
from graphstore.syntax.writer import Writer

OperandAndResultTypes = tuple[list[str], list[str]]


class Directive:
    def parse(self, parser: Parser, op: Form) -> None:
        raise NotImplementedError

    def print(self, writer: Writer, op: Form) -> None:
        raise NotImplementedError

    def comes_next(self, parser: Parser) -> bool:
        """Asked of the first directive in a `Maybe`."""
        raise NotImplementedError

    def has_content(self, writer: Writer, op: Form) -> bool:
        """Whether a `Maybe` that holds this directive is worth printing."""
        return False


class Text(Directive):
    """Keywords and punctuation, printed with the spacing given. A plain string stands for this."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = re.findall(r"\w+|->|\S", text)

    def parse(self, parser: Parser, op: Form) -> None:
        for token in self.tokens:
            parser.expect(token)

    def print(self, writer: Writer, op: Form) -> None:
        writer.write(self.text)

    def comes_next(self, parser: Parser) -> bool:
        return parser.peek(self.tokens[0])


class Sequence(Directive):
    def __init__(self, *parts: Directive | str) -> None:
        self.parts = [Text(part) if isinstance(part, str) else part for part in parts]

    def parse(self, parser: Parser, op: Form) -> None:
        for part in self.parts:
            part.parse(parser, op)

    def print(self, writer: Writer, op: Form) -> None:
        for part in self.parts:
            part.print(writer, op)

    def comes_next(self, parser: Parser) -> bool:
        first = next(part for part in self.parts if not isinstance(part, Text) or part.tokens)
        return first.comes_next(parser)

    def has_content(self, writer: Writer, op: Form) -> bool:
        return any(part.has_content(writer, op) for part in self.parts)


class Maybe(Sequence):
    """Parsed if its first part comes next; printed if any part has content."""

    def parse(self, parser: Parser, op: Form) -> None:
        if self.comes_next(parser):
            super().parse(parser, op)

    def print(self, writer: Writer, op: Form) -> None:
        if self.has_content(writer, op):
            super().print(writer, op)


class Syntax(Sequence):
    """All that follows an op's name."""

    def __init__(
        self, name: str, *parts: Directive | str, printed_if: Callable[[Form], bool] = lambda op: True
    ) -> None:
        super().__init__(*parts)
        self.name = name
        self.printed_if = printed_if


@dataclass
class Operands(Directive):
    """The next `count` operands with commas between; by default one or more, to the last."""

    count: int | None = None

    def parse(self, parser: Parser, op: Form) -> None:
        if self.count is None:
            op.operands += parser.separated(parser.operand)
        for index in range(self.count or 0):
            if index:
                parser.expect(",")
            op.operands.append(parser.operand())

    def print(self, writer: Writer, op: Form) -> None:
        writer.write(", ".join(writer.take_operands(self.count)[0]))

    def comes_next(self, parser: Parser) -> bool:
        return parser.at_operand()

    def has_content(self, writer: Writer, op: Form) -> bool:
        return writer.operands_left > 0


class OperandTypes(Directive):
    def parse(self, parser: Parser, op: Form) -> None:
        op.operand_types += parser.types()

    def print(self, writer: Writer, op: Form) -> None:
        writer.write(writer.types(op.operand_types))


class ResultTypes(Directive):
    def parse(self, parser: Parser, op: Form) -> None:
        op.result_types += parser.types()

    def print(self, writer: Writer, op: Form) -> None:
        writer.write(writer.types(op.result_types))


class FunctionType(Directive):
    """`(operand types) -> result types`"""

    def parse(self, parser: Parser, op: Form) -> None:
        op.operand_types, op.result_types = parser.signature()

    def print(self, writer: Writer, op: Form) -> None:
        writer.write(writer.signature(op.operand_types, op.result_types))


@dataclass
class OneType(FunctionType):
    """A single type from which `implies` gives all the op's types; else a function type, if allowed."""

    shown: Callable[[Form], str]
    implies: Callable[[str, Form], OperandAndResultTypes]
    or_function: bool = False

    def parse(self, parser: Parser, op: Form) -> None:
        if self.or_function and parser.peek("("):
            super().parse(parser, op)
        else:
            op.operand_types, op.result_types = self.implies(parser.type(), op)

    def print(self, writer: Writer, op: Form) -> None:
        type = self.shown(op)
        if self.or_function and self.implies(type, op) != (op.operand_types, op.result_types):
            super().print(writer, op)
        else:
            writer.write(writer.type(type))


def first_result(op: Form) -> str:
    return op.result_types[0]


@dataclass
class ImpliedTypes(Directive):
    """Types that aren't written, but follow from what was parsed before."""

    implies: Callable[[Form], OperandAndResultTypes]

    def parse(self, parser: Parser, op: Form) -> None:
        op.operand_types, op.result_types = self.implies(op)

    def print(self, writer: Writer, op: Form) -> None:
        pass


@dataclass
class Attribute(Directive):
    """An attribute's value, in the spelling that a subclass gives it."""

    name: str

    def read(self, parser: Parser) -> str:
        raise NotImplementedError

    def spell(self, value: str) -> str:
        return value

    def parse(self, parser: Parser, op: Form) -> None:
        op.attributes[self.name] = self.read(parser)

    def print(self, writer: Writer, op: Form) -> None:
        writer.write(self.spell(writer.attributes.pop(self.name)))

    def has_content(self, writer: Writer, op: Form) -> bool:
        return self.name in writer.attributes


class AnyAttribute(Attribute):
    def read(self, parser: Parser) -> str:
        return parser.attribute()

    def print(self, writer: Writer, op: Form) -> None:
        writer.write(writer.attribute(writer.attributes.pop(self.name)))


class String(Attribute):
    def read(self, parser: Parser) -> str:
        return parser.string()


class Reference(Attribute):
    def read(self, parser: Parser) -> str:
        return parser.reference()


class SymbolName(Attribute):
    """A string, written as `@name`."""

    def read(self, parser: Parser) -> str:
        return parser.symbol()

    def spell(self, value: str) -> str:
        return canonical.reference(value)

    def comes_next(self, parser: Parser) -> bool:
        return parser.peek("@")


@dataclass
class Number(Attribute):
    """A number without its type."""

    type: str = "i64"

    def read(self, parser: Parser) -> str:
        return parser.number(self.type)

    def spell(self, value: str) -> str:
        return value.partition(" : ")[0]


@dataclass
class Integers(Attribute):
    """A dense array, written as `[1, 2]`."""

    element: str = "i64"

    def read(self, parser: Parser) -> str:
        return canonical.dense_array(self.element, parser.enclosed("[", parser.integer))

    def spell(self, value: str) -> str:
        return canonical.array(canonical.dense_array_items(value))


@dataclass
class Keyword(Attribute):
    """One of some words. The attribute is the word put into `spelling`."""

    words: tuple[str, ...]
    spelling: str = '"{}"'

    def read(self, parser: Parser) -> str:
        word = next((word for word in self.words if parser.accept(word)), None)
        return self.spelling.format(word or parser.expected("one of " + ", ".join(self.words)))

    def spell(self, value: str) -> str:
        return {self.spelling.format(word): word for word in self.words}[value]

    def comes_next(self, parser: Parser) -> bool:
        return any(map(parser.peek, self.words))


@dataclass
class Fixed(Attribute):
    """An attribute that has this value wherever the enclosing `Maybe` is written."""

    value: str = canonical.UNIT

    def read(self, parser: Parser) -> str:
        return self.value

    def spell(self, value: str) -> str:
        return ""


class Defaulted(Maybe):
    """Like `Maybe`, but an attribute has a default value where this is left out."""

    def __init__(self, *parts: Directive | str, name: str, default: str) -> None:
        super().__init__(*parts)
        self.name = name
        self.default = default

    def parse(self, parser: Parser, op: Form) -> None:
        op.attributes[self.name] = self.default
        super().parse(parser, op)

    def print(self, writer: Writer, op: Form) -> None:
        if writer.attributes.get(self.name) == self.default:
            del writer.attributes[self.name]
        super().print(writer, op)


@dataclass
class Dictionary(Directive):
    """The attributes that no other directive writes, if there are any; after a keyword if one is given."""

    keyword: str = ""

    def parse(self, parser: Parser, op: Form) -> None:
        if self.keyword:
            if not parser.accept(self.keyword):
                return
            if not parser.at_dictionary():
                parser.expected("'{'")
        parser.optional_dictionary(op)

    def print(self, writer: Writer, op: Form) -> None:
        writer.remaining_attributes(f" {self.keyword} " if self.keyword else " ")


@dataclass
class Region(Directive):
    """A region in braces, with at least one block. A missing `terminator` is implied."""

    terminator: str | None = None

    def parse(self, parser: Parser, op: Form) -> None:
        op.regions.append(parser.region(has_block=True, terminator=self.terminator))

    def print(self, writer: Writer, op: Form) -> None:
        writer.region(writer.next_region(), has_block=True)


def yielded_types(op: Form) -> list[str]:
    """The operand types of the terminator of the op's first region."""
    ending = op.regions[0].contents.ending
    return list(ending.operand_types) if ending else []


ATTRIBUTES = Dictionary()
OPERAND = Operands(1)
CALL_OPERANDS = Sequence("(", Maybe(Operands()), ")")
TYPED_OPERANDS = Maybe(" ", Operands(), " : ", OperandTypes())
