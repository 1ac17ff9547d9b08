"""Directives for regions and their arguments."""

from collections.abc import Callable
from dataclasses import dataclass

from graphstore.errors import counted
from graphstore.syntax.directives.base import Directive, Text
from graphstore.syntax.form import Argument, Body, Form
from graphstore.syntax.parser import Parser
from graphstore.syntax.writer import Writer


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
