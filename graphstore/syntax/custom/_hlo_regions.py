"""How StableHLO and MHLO write reductions and loops."""

from graphstore.syntax import canonical
from graphstore.syntax.custom._hlo_attributes import IntegerList
from graphstore.syntax.directives import SIGNATURE, Directive, Region, Sequence
from graphstore.syntax.form import Argument, Form, implied_arguments, implied_body
from graphstore.syntax.parser import Parser
from graphstore.syntax.writer import NEW_LINE, Writer

_COMMUTATIVE = ("add", "and", "maximum", "minimum", "multiply", "or", "xor")


def _scalar_of_first_input(op: Form) -> str:
    return f"tensor<{canonical.element_type(op.operand_types[0])}>"


class Reduction(Directive):
    """`(%input init: %start), ... across dimensions = [1] : types`, and what combines two elements.

    That is a `reducer` region at the end, or, in the middle, `applies` and the name of the region's only op.
    """

    def __init__(self, dialect: str) -> None:
        self.terminator = f"{dialect}.return"
        self.applicable = [f"{dialect}.{name}" for name in _COMMUTATIVE]
        self.across = Sequence(" across dimensions = ", IntegerList("dimensions", dialect), SIGNATURE)

    def parse(self, parser: Parser, op: Form) -> None:
        def input() -> tuple[str, str]:
            parser.expect("(")
            operand = parser.operand()
            parser.expect("init")
            parser.expect(":")
            start = parser.operand()
            parser.expect(")")
            return operand, start

        inputs = parser.separated(input)
        op.operands = [pair[side] for side in (0, 1) for pair in inputs]
        if parser.accept("applies"):
            self._parse_applied(parser, op)
        else:
            self.across.parse(parser, op)
            self._parse_reducer(parser, op)

    def _parse_applied(self, parser: Parser, op: Form) -> None:
        name = next(filter(parser.accept, self.applicable), None) or parser.expected(
            "one of " + ", ".join(self.applicable)
        )
        self.across.parse(parser, op)
        if not op.operand_types:
            return
        op.location, type = parser.location(), _scalar_of_first_input(op)
        arguments = implied_arguments([type, type], op.location)
        applied = Form(name, [argument.name for argument in arguments], [type, type], [type], location=op.location)
        op.regions.append(implied_body(applied, self.terminator, arguments))

    def _parse_reducer(self, parser: Parser, op: Form) -> None:
        parser.expect("reducer")
        pairs: list[list[Argument]] = []
        while parser.peek("("):
            start = parser.position
            pairs.append(parser.enclosed("(", parser.argument))
            if len(pairs[-1]) != 2:
                parser.fail("a reducer's arguments come in pairs", start)
        parser.declared = [pair[side] for side in (0, 1) for pair in pairs]
        Region().parse(parser, op)

    def print(self, writer: Writer, op: Form) -> None:
        half, body = len(op.operands) // 2, writer.next_region()
        inputs = zip(op.operands[:half], op.operands[half:], strict=True)
        writer.write(", ".join(f"({operand} init: {start})" for operand, start in inputs))
        if body.implied and self._is_applied(body.implied[0], body.arguments, _scalar_of_first_input(op)):
            writer.write(" applies ", body.implied[0].name)
            self.across.print(writer, op)
            writer.fold(body)
            return
        self.across.print(writer, op)
        writer.declared = body.arguments
        pairs = zip(body.arguments[:half], body.arguments[half:], strict=True)
        writer.write(NEW_LINE, " reducer", *(f"({', '.join(map(writer.argument, pair))}) " for pair in pairs), " ")
        writer.region(body, has_block=True)

    def _is_applied(self, op: Form, arguments: list[Argument], type: str) -> bool:
        types = [*(argument.type for argument in arguments), *op.result_types]
        return op.name in self.applicable and types == [type] * 3 and not op.attributes and not op.regions


class LoopRegions(Directive):
    """`cond {...} do {...}`, which both take the arguments named before them."""

    def parse(self, parser: Parser, op: Form) -> None:
        arguments = parser.declared
        for keyword in ("cond", "do"):
            parser.expect(keyword)
            parser.declared = arguments
            Region().parse(parser, op)

    def print(self, writer: Writer, op: Form) -> None:
        condition, body = op.regions
        if [(a.type, bool(a.location)) for a in body.arguments] != [(a.type, False) for a in condition.arguments]:
            raise ValueError("one list of arguments can't describe both regions")
        for keyword, region in ((f"{NEW_LINE}cond ", condition), (" do ", body)):
            writer.write(keyword)
            writer.declared = condition.arguments
            writer.region(region, has_block=True)
