"""Directives for operands."""

from dataclasses import dataclass

from graphstore.syntax.directives.base import Directive, Maybe, Sequence
from graphstore.syntax.form import Form
from graphstore.syntax.parser import Parser
from graphstore.syntax.writer import Writer


@dataclass
class Operands(Directive):
    """The next `count` operands with commas between; by default one or more, to the last."""

    count: int | None = None

    def parse(self, parser: Parser, op: Form) -> None:
        if self.count is None:
            op.operands += parser.operands()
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


OPERAND = Operands(1)
CALL_OPERANDS = Sequence("(", Maybe(Operands()), ")")
