"""Directives for attributes."""

from dataclasses import dataclass

from graphstore.syntax import canonical
from graphstore.syntax.directives.base import Directive, Maybe
from graphstore.syntax.form import Form
from graphstore.syntax.parser import Parser
from graphstore.syntax.writer import Writer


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


class ConstantValue(AnyAttribute):
    """A typed attribute, whose type is also the result's."""

    def parse(self, parser: Parser, op: Form) -> None:
        start = parser.position
        super().parse(parser, op)
        type = canonical.attribute_type(op.attributes[self.name])
        op.result_types = [type or parser.fail("expected a value with a type, such as '1 : i32'", start)]


@dataclass
class Stripped(Attribute):
    """A dialect's attribute, of which only the bracketed part in place of `...` is written."""

    spelling: str
    opener: str = "<"

    def read(self, parser: Parser) -> str:
        return parser.attribute() if parser.peek("#") else self.spelling.replace("...", parser.bracketed(self.opener))

    def spell(self, value: str) -> str:
        before, _, after = self.spelling.partition("...")
        return value.removeprefix(before).removesuffix(after)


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
    """One of some words. The attribute is the word, or its `{index}`, put into `spelling`."""

    words: tuple[str, ...]
    spelling: str = '"{}"'

    def value_of(self, word: str) -> str:
        return self.spelling.format(word, index=self.words.index(word))

    def read(self, parser: Parser) -> str:
        word = next((word for word in self.words if parser.accept(word)), None)
        return self.value_of(word or parser.expected("one of " + ", ".join(self.words)))

    def spell(self, value: str) -> str:
        return {self.value_of(word): word for word in self.words}[value]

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


SEGMENTS = "operandSegmentSizes"
ATTRIBUTES = Dictionary()
