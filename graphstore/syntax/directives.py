"""The parts that a custom syntax is described with. Each both parses and prints its part.

Printing needn't guard against ops that the syntax can't express. The printer reads its own text back,
and falls back on the generic form if that differs or a directive raises LookupError or ValueError. Only a
syntax that implies a tensor's sizes must say so, in `printed_if`.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from graphstore.errors import counted
from graphstore.syntax import canonical
from graphstore.syntax.form import Argument, Body, Form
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
        # A comma alone can't tell two optional parts apart, but the word after it can.
        self._telling = self.tokens[: 2 if text.startswith(",") else 1]

    def parse(self, parser: Parser, op: Form) -> None:
        for token in self.tokens:
            parser.expect(token)

    def print(self, writer: Writer, op: Form) -> None:
        writer.write(self.text)

    def comes_next(self, parser: Parser) -> bool:
        return parser.peek_all(self._telling)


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
    """All that follows an op's name. If it `folds`, it may stand for the op in its region too."""

    def __init__(
        self,
        name: str,
        *parts: Directive | str,
        printed_if: Callable[[Form], bool] = lambda op: True,
        folds: bool = False,
    ) -> None:
        super().__init__(*parts)
        self.name = name
        self.printed_if = printed_if
        self.folds = folds


def syntaxes_of(dialect: str, described: Mapping[str, Iterable[Directive | str]]) -> list[Syntax]:
    """From descriptions, each listed under the names of the ops that share it."""
    shared = {names: Sequence(*parts) for names, parts in described.items()}
    return [Syntax(f"{dialect}.{name}", *whole.parts) for names, whole in shared.items() for name in names.split()]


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


class LeadingOperands(Directive):
    """Any number of operands, each followed by a comma."""

    def parse(self, parser: Parser, op: Form) -> None:
        while parser.peek("%"):
            op.operands.append(parser.operand())
            parser.expect(",")

    def print(self, writer: Writer, op: Form) -> None:
        writer.write(", ".join(writer.take_operands()[0]), ",")


@dataclass
class OperandTypes(Directive):
    skipped: int = 0
    """How many of the first operands have types that aren't written."""

    def parse(self, parser: Parser, op: Form) -> None:
        op.operand_types += parser.types()

    def print(self, writer: Writer, op: Form) -> None:
        writer.write(writer.types(op.operand_types[self.skipped :]))

    def has_content(self, writer: Writer, op: Form) -> bool:
        return len(op.operand_types) > self.skipped


class ResultTypes(Directive):
    def parse(self, parser: Parser, op: Form) -> None:
        op.result_types += parser.types()

    def print(self, writer: Writer, op: Form) -> None:
        writer.write(writer.types(op.result_types))

    def has_content(self, writer: Writer, op: Form) -> bool:
        return bool(op.result_types)


class ArrowTypes(Directive):
    """` -> type` or ` -> (types)`, if the op has results."""

    def __init__(self, *, always_parenthesised: bool = False) -> None:
        self.always_parenthesised = always_parenthesised

    def parse(self, parser: Parser, op: Form) -> None:
        if parser.accept("->"):
            op.result_types = parser.enclosed("(", parser.type) if parser.peek("(") else [parser.type()]

    def print(self, writer: Writer, op: Form) -> None:
        if types := [*map(writer.type, op.result_types)]:
            writer.write(" -> ", f"({', '.join(types)})" if self.always_parenthesised else canonical.result_list(types))


class FunctionType(Directive):
    """`(operand types) -> result types`"""

    def parse(self, parser: Parser, op: Form) -> None:
        op.operand_types, op.result_types = parser.signature()

    def print(self, writer: Writer, op: Form) -> None:
        writer.write(writer.signature(op.operand_types, op.result_types))


@dataclass
class TypeList(FunctionType):
    """Some types from which `implies` gives all the op's types; else a function type, if allowed."""

    shown: Callable[[Form], list[str]]
    implies: Callable[[list[str], Form], OperandAndResultTypes]
    or_function: bool = False

    def read(self, parser: Parser) -> list[str]:
        return parser.types()

    def parse(self, parser: Parser, op: Form) -> None:
        if self.or_function and parser.peek("("):
            super().parse(parser, op)
        else:
            op.operand_types, op.result_types = self.implies(self.read(parser), op)

    def print(self, writer: Writer, op: Form) -> None:
        types = self.shown(op)
        if self.or_function and self.implies(types, op) != (op.operand_types, op.result_types):
            super().print(writer, op)
        else:
            writer.write(writer.types(types))


class OneType(TypeList):
    def __init__(
        self,
        shown: Callable[[Form], str],
        implies: Callable[[str, Form], OperandAndResultTypes],
        or_function: bool = False,
    ) -> None:
        super().__init__(lambda op: [shown(op)], lambda types, op: implies(types[0], op), or_function)

    def read(self, parser: Parser) -> list[str]:
        return [parser.type()]


def first_result(op: Form) -> str:
    return op.result_types[0]


def first_operand(op: Form) -> str:
    return op.operand_types[0]


def all_alike(type: str, op: Form) -> OperandAndResultTypes:
    return [type] * len(op.operands), [type]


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


@dataclass
class Region(Directive):
    """A region in braces, with at least one block. A missing `terminator` is implied."""

    terminator: str | None = None
    elided: bool = False
    """Whether the terminator is printed only where it says more than the implied one."""

    def parse(self, parser: Parser, op: Form) -> None:
        op.regions.append(parser.region(has_block=True, terminator=self.terminator))

    def print(self, writer: Writer, op: Form) -> None:
        writer.region(writer.next_region(), has_block=True, elided=self.terminator if self.elided else None)


class Regions(Directive):
    """One or more regions, with commas between."""

    def parse(self, parser: Parser, op: Form) -> None:
        op.regions += parser.separated(parser.region)

    def print(self, writer: Writer, op: Form) -> None:
        for index, body in enumerate(op.regions):
            writer.write(", " if index else "")
            writer.region(body)

    def comes_next(self, parser: Parser) -> bool:
        return parser.at_dictionary()

    def has_content(self, writer: Writer, op: Form) -> bool:
        return bool(op.regions)


class OptionalRegion(Region):
    """Left out, with the text before it, for a region without a block."""

    def __init__(self, before: str = " ", terminator: str | None = None) -> None:
        super().__init__(terminator, elided=True)
        self.before = Text(before)

    def parse(self, parser: Parser, op: Form) -> None:
        if self.before.comes_next(parser) if self.before.tokens else parser.at_dictionary():
            self.before.parse(parser, op)
            super().parse(parser, op)
        else:
            op.regions.append(Body())

    def print(self, writer: Writer, op: Form) -> None:
        if writer.next_region().contents.blocks:
            self.before.print(writer, op)
            super().print(writer, op)
        else:
            writer.regions.append(Body())


class Bindings(Directive):
    """`(%argument = %operand, ...)`: the last operands, and the next region's last arguments, as yet untyped."""

    def parse(self, parser: Parser, op: Form) -> None:
        def binding() -> None:
            parser.declared.append(Argument(parser.value_name(), ""))
            parser.expect("=")
            op.operands.append(parser.operand())

        parser.enclosed("(", binding)

    def print(self, writer: Writer, op: Form) -> None:
        operands = writer.take_operands()[0]
        writer.declared = writer.next_region().arguments
        pairs = zip(writer.declared[len(writer.declared) - len(operands) :], operands, strict=True)
        writer.write("(", ", ".join(f"{argument.name} = {operand}" for argument, operand in pairs), ")")

    def comes_next(self, parser: Parser) -> bool:
        return parser.peek("(")

    def has_content(self, writer: Writer, op: Form) -> bool:
        return writer.operands_left > 0


@dataclass
class ArgumentTypes(Directive):
    """Gives the arguments named so far the types that follow from what was parsed before."""

    implies: Callable[[Form], list[str]]

    def parse(self, parser: Parser, op: Form) -> None:
        types, named = self.implies(op), parser.declared
        if len(types) != len(named):
            parser.fail(
                f"'{op.name}' names {counted(len(named), 'argument')}, but has {counted(len(types), 'type')} for them"
            )
        parser.declared = [argument._replace(type=type) for argument, type in zip(named, types, strict=True)]

    def print(self, writer: Writer, op: Form) -> None:
        pass


def yielded_types(op: Form) -> list[str]:
    """The operand types of the terminator of the op's first region."""
    ending = op.regions[0].contents.ending
    return list(ending.operand_types) if ending else []


SEGMENTS = "operandSegmentSizes"
ATTRIBUTES = Dictionary()
OPERAND = Operands(1)
CALL_OPERANDS = Sequence("(", Maybe(Operands()), ")")
TYPED_OPERANDS = Maybe(" ", Operands(), " : ", OperandTypes())
SIGNATURE = Sequence(ATTRIBUTES, " : ", FunctionType())
SHARED_TYPE = Sequence(ATTRIBUTES, " : ", OneType(first_result, all_alike))
CONSTANT = Sequence(ATTRIBUTES, " ", ConstantValue("value"))
