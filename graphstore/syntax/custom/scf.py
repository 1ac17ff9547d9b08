from graphstore.syntax import canonical
from graphstore.syntax.directives import (
    ATTRIBUTES,
    OPERAND,
    SEGMENTS,
    TYPED_OPERANDS,
    ArgumentTypes,
    ArrowTypes,
    Bindings,
    Dictionary,
    Directive,
    Fixed,
    FunctionType,
    ImpliedTypes,
    Maybe,
    Operands,
    OperandTypes,
    OptionalRegion,
    Region,
    Regions,
    ResultTypes,
    Sequence,
    syntaxes_of,
)
from graphstore.syntax.form import Argument, Body, Contents, Form
from graphstore.syntax.parser import Parser
from graphstore.syntax.writer import NEW_LINE, Writer

_YIELD = "scf.yield"
_DYNAMIC = -(1 << 63)
"""Among static bounds, stands for the next operand."""
_RESULTS = ArrowTypes(always_parenthesised=True)


class Counting(Directive):
    """`%i = %lower to %upper step %step iter_args(%a = %x) -> (f32) : i32`, by default counting in `index`."""

    _HEAD = Sequence(" = ", OPERAND, " to ", OPERAND, " step ", OPERAND, Maybe(" iter_args", Bindings(), _RESULTS), " ")

    def parse(self, parser: Parser, op: Form) -> None:
        parser.declared.append(Argument(parser.value_name(), ""))
        self._HEAD.parse(parser, op)
        op.operand_types = [parser.type() if parser.accept(":") else "index"] * 3 + op.result_types

    def print(self, writer: Writer, op: Form) -> None:
        writer.declared = op.regions[0].arguments
        writer.write(writer.declared[0].name)
        self._HEAD.print(writer, op)
        if op.operand_types[0] != "index":
            writer.write(" : ", writer.type(op.operand_types[0]), " ")


def _parse_indexes(parser: Parser) -> int:
    parser.declared = [Argument(name, "index") for name in parser.enclosed("(", parser.value_name)]
    return len(parser.declared)


def _print_indexes(writer: Writer, op: Form, count: int) -> None:
    writer.declared = op.regions[0].arguments
    writer.write(" (", ", ".join(argument.name for argument in writer.declared[:count]), ")")


def _parse_bounds(parser: Parser, keyword: str, count: int) -> list[str | int]:
    """A keyword, and an operand or a number for each index."""
    parser.expect(keyword)
    start = parser.position
    bounds: list[str | int] = parser.enclosed("(", lambda: parser.operand() if parser.peek("%") else parser.integer())
    if len(bounds) != count:
        parser.fail("expected one entry here for each of the loop's indexes", start)
    return bounds


class ParallelBounds(Directive):
    """`(%i, %j) = (%a, %b) to (%c, %d) step (%e, %f) init (%x) -> f32`"""

    _KEYWORDS = ("=", "to", "step", "init")

    def parse(self, parser: Parser, op: Form) -> None:
        count = _parse_indexes(parser)
        for keyword in self._KEYWORDS[:3]:
            parser.expect(keyword)
            Sequence("(", Operands(count), ")").parse(parser, op)
        initial = parser.enclosed("(", parser.operand) if parser.accept("init") else []
        ArrowTypes().parse(parser, op)
        op.operands += initial
        op.operand_types = ["index"] * 3 * count + op.result_types
        op.attributes[SEGMENTS] = canonical.dense_array("i32", [count, count, count, len(initial)])

    def print(self, writer: Writer, op: Form) -> None:
        sizes = writer.take_integers(SEGMENTS)
        _print_indexes(writer, op, sizes[0])
        for keyword, size in zip(self._KEYWORDS, sizes, strict=True):
            if size:
                writer.write(f" {keyword} ({', '.join(writer.take_operands(size)[0])})")
        ArrowTypes().print(writer, op)


class ForallBounds(Directive):
    """`(%i) = (1) to (%n) step (2)`, or `(%i) in (%n)` from 0 in steps of 1; then the shared outputs."""

    _STATIC = ("staticLowerBound", "staticUpperBound", "staticStep")
    _KEYWORDS = ("=", "to", "step")
    _OUTPUTS = Maybe(" shared_outs", Bindings(), _RESULTS)

    def parse(self, parser: Parser, op: Form) -> None:
        count = _parse_indexes(parser)
        groups: list[list[str | int]]
        if parser.peek("in"):
            groups = [[0] * count, _parse_bounds(parser, "in", count), [1] * count]
        else:
            groups = [_parse_bounds(parser, keyword, count) for keyword in self._KEYWORDS]
        sizes = []
        for name, bounds in zip(self._STATIC, groups, strict=True):
            op.attributes[name] = canonical.dense_array("i64", (_DYNAMIC if isinstance(b, str) else b for b in bounds))
            operands = [bound for bound in bounds if isinstance(bound, str)]
            op.operands += operands
            sizes.append(len(operands))
        self._OUTPUTS.parse(parser, op)
        op.operand_types = ["index"] * sum(sizes) + op.result_types
        op.attributes[SEGMENTS] = canonical.dense_array("i32", [*sizes, len(op.result_types)])
        ArgumentTypes(lambda op: ["index"] * count + op.result_types).parse(parser, op)

    def print(self, writer: Writer, op: Form) -> None:
        del writer.attributes[SEGMENTS]
        lower, upper, steps = map(writer.take_integers, self._STATIC)
        _print_indexes(writer, op, len(upper))
        normalised = set(lower) <= {0} and set(steps) <= {1}
        for keyword, bounds in (
            [("in", upper)] if normalised else zip(self._KEYWORDS, (lower, upper, steps), strict=True)
        ):
            written = (writer.take_operands(1)[0][0] if bound == _DYNAMIC else str(bound) for bound in bounds)
            writer.write(f" {keyword} ({', '.join(written)})")
        self._OUTPUTS.print(writer, op)


class ForallBody(Region):
    """Its implied terminator has a region too, and is printed if the loop has results."""

    def parse(self, parser: Parser, op: Form) -> None:
        super().parse(parser, op)
        for terminator in op.regions[0].implied:
            terminator.regions.append(Body(Contents(blocks=1)))

    def print(self, writer: Writer, op: Form) -> None:
        writer.region(writer.next_region(), has_block=True, elided=None if op.result_types else self.terminator)


class Cases(Directive):
    """`case 2 {...} default {...}`. The default is written last, but is the first region."""

    def parse(self, parser: Parser, op: Form) -> None:
        values = []
        while parser.accept("case"):
            values.append(parser.integer())
            Region().parse(parser, op)
        parser.expect("default")
        op.regions.insert(0, parser.region(terminator=_YIELD))
        op.attributes["cases"] = canonical.dense_array("i64", values)

    def print(self, writer: Writer, op: Form) -> None:
        default, *cases = op.regions
        writer.write(" ")
        for value, body in zip(writer.take_integers("cases"), cases, strict=True):
            writer.write(NEW_LINE, f"case {value} ")
            writer.region(body, has_block=True)
        writer.write(NEW_LINE, "default ")
        writer.region(default, has_block=True, elided=_YIELD)
        writer.regions.insert(0, writer.regions.pop())


_CONDITION = ImpliedTypes(lambda op: (["i1", *op.operand_types], op.result_types))

SYNTAXES = syntaxes_of(
    "scf",
    {
        "yield": [ATTRIBUTES, TYPED_OPERANDS],
        "condition": [
            "(",
            OPERAND,
            ")",
            ATTRIBUTES,
            Maybe(" ", Operands(), " : ", OperandTypes(skipped=1)),
            _CONDITION,
        ],
        "execute_region": [ArrowTypes(), Maybe(" no_inline", Fixed("no_inline")), " ", Region(), ATTRIBUTES],
        "for": [
            *(Maybe(" unsigned", Fixed("unsignedCmp")), " ", Counting()),
            *(ArgumentTypes(lambda op: op.operand_types[2:]), Region(_YIELD, elided=True), ATTRIBUTES),
        ],
        "forall": [ForallBounds(), " ", ForallBody("scf.forall.in_parallel"), ATTRIBUTES],
        "forall.in_parallel": [" ", Region(), ATTRIBUTES],
        "if": [
            *(" ", OPERAND, _RESULTS, _CONDITION, " "),
            *(Region(_YIELD, elided=True), OptionalRegion(" else ", _YIELD), ATTRIBUTES),
        ],
        "index_switch": [
            *(" ", OPERAND, ATTRIBUTES, Maybe(" -> ", ResultTypes()), Cases()),
            ImpliedTypes(lambda op: (["index"], op.result_types)),
        ],
        "parallel": [ParallelBounds(), " ", Region("scf.reduce"), ATTRIBUTES],
        "reduce": [Maybe("(", Operands(), " : ", OperandTypes(), ")"), " ", Maybe(Regions()), ATTRIBUTES],
        "reduce.return": [" ", OPERAND, ATTRIBUTES, " : ", OperandTypes()],
        "while": [
            *(Maybe(" ", Bindings()), " : ", FunctionType(), ArgumentTypes(lambda op: op.operand_types)),
            *(" ", Region(), " do ", Region(), Dictionary("attributes")),
        ],
    },
)
