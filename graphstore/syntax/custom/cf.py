from graphstore.syntax import canonical
from graphstore.syntax.directives import (
    ATTRIBUTES,
    OPERAND,
    SEGMENTS,
    Directive,
    ImpliedTypes,
    Integers,
    Maybe,
    String,
    Syntax,
)
from graphstore.syntax.form import Form
from graphstore.syntax.parser import Parser
from graphstore.syntax.writer import NEW_LINE, Writer


def _parse_target(parser: Parser, op: Form) -> int:
    """Reads `^block(%a, %b : i32, i32)`, and returns the number of operands in it."""
    op.successors.append(parser.successor())
    if not parser.accept("("):
        return 0
    start = parser.position
    operands = parser.operands()
    parser.expect(":")
    types = parser.types()
    parser.expect(")")
    if len(types) != len(operands):
        parser.fail("these values and their types differ in number", start)
    op.operands += operands
    op.operand_types += types
    return len(operands)


def _target(writer: Writer, successor: str, count: int | None = None) -> str:
    operands, types = writer.take_operands(count)
    return f"{successor}({', '.join(operands)} : {writer.types(types)})" if operands else successor


class Target(Directive):
    def parse(self, parser: Parser, op: Form) -> None:
        _parse_target(parser, op)

    def print(self, writer: Writer, op: Form) -> None:
        writer.write(_target(writer, op.successors[0]))


class TwoTargets(Directive):
    def parse(self, parser: Parser, op: Form) -> None:
        if_true = _parse_target(parser, op)
        parser.expect(",")
        op.attributes[SEGMENTS] = canonical.dense_array("i32", [1, if_true, _parse_target(parser, op)])

    def print(self, writer: Writer, op: Form) -> None:
        targets = zip(op.successors, writer.take_integers(SEGMENTS)[1:], strict=True)
        writer.write(", ".join(_target(writer, *target) for target in targets))


class Cases(Directive):
    """`i32, [default: ^a, 42: ^b(%x : i32)]`"""

    def parse(self, parser: Parser, op: Form) -> None:
        op.operand_types.append(type := parser.type())
        for token in (",", "[", "default", ":"):
            parser.expect(token)
        default = _parse_target(parser, op)
        values, sizes = [], []
        while parser.accept(","):
            values.append(parser.number(type).partition(" : ")[0])
            parser.expect(":")
            sizes.append(_parse_target(parser, op))
        parser.expect("]")
        op.attributes[SEGMENTS] = canonical.dense_array("i32", [1, default, sum(sizes)])
        op.attributes["case_operand_segments"] = canonical.dense_array("i32", sizes)
        if values:
            op.attributes["case_values"] = canonical.dense_elements(values, f"vector<{len(values)}x{type}>")

    def print(self, writer: Writer, op: Form) -> None:
        sizes = [writer.take_integers(SEGMENTS)[1], *writer.take_integers("case_operand_segments")]
        values = canonical.dense_rows(writer.attributes.pop("case_values")) if len(sizes) > 1 else []
        cases = zip(["default", *values], op.successors, sizes, strict=True)
        lines = (f"{NEW_LINE}  {value}: {_target(writer, successor, size)}" for value, successor, size in cases)
        writer.write(writer.type(op.operand_types[0]), ", [", ",".join(lines), NEW_LINE if values else "", "]")


_CONDITION = (" ", OPERAND, ImpliedTypes(lambda op: (["i1"], [])))

SYNTAXES = [
    Syntax("cf.assert", *_CONDITION, ", ", String("msg"), ATTRIBUTES),
    Syntax("cf.br", " ", Target(), ATTRIBUTES),
    Syntax(
        "cf.cond_br",
        *_CONDITION,
        Maybe(" weights(", Integers("branch_weights", "i32"), ")"),
        *(", ", TwoTargets(), ATTRIBUTES),
    ),
    Syntax("cf.switch", " ", OPERAND, " : ", Cases(), ATTRIBUTES),
]
