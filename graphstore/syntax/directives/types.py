"""Directives for the types of operands and results."""

from collections.abc import Callable
from dataclasses import dataclass

from graphstore.syntax import canonical
from graphstore.syntax.directives.base import Directive
from graphstore.syntax.form import Form
from graphstore.syntax.parser import Parser
from graphstore.syntax.writer import Writer

OperandAndResultTypes = tuple[list[str], list[str]]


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
