from graphstore.syntax import canonical
from graphstore.syntax.directives import (
    ATTRIBUTES,
    CONSTANT,
    OPERAND,
    SEGMENTS,
    SIGNATURE,
    AnyAttribute,
    ArrowTypes,
    Dictionary,
    Directive,
    FunctionType,
    Maybe,
    Number,
    Operands,
    OperandTypes,
    Region,
    ResultTypes,
    Sequence,
    syntaxes_of,
)
from graphstore.syntax.form import Form
from graphstore.syntax.parser import Parser
from graphstore.syntax.writer import Writer

_RESULT_SEGMENTS = "resultSegmentSizes"


class Scan(Directive):
    """`(%inputs) inits (%carries) dimension=0 {...} : function type`. The carries are also the last results."""

    _REST = Sequence(
        " dimension=", Number("dimension"), " ", Dictionary("attributes"), " ", Region(), " : ", FunctionType()
    )

    def parse(self, parser: Parser, op: Form) -> None:
        inputs = parser.enclosed("(", parser.operand)
        parser.expect("inits")
        carries = parser.enclosed("(", parser.operand)
        op.operands = inputs + carries
        self._REST.parse(parser, op)
        if len(op.result_types) < len(carries):
            parser.fail(f"'{op.name}' needs a result for each of its inits", parser.end - 1)
        op.attributes[SEGMENTS] = canonical.dense_array("i32", [len(inputs), len(carries)])
        op.attributes[_RESULT_SEGMENTS] = canonical.dense_array(
            "i32", [len(op.result_types) - len(carries), len(carries)]
        )

    def print(self, writer: Writer, op: Form) -> None:
        inputs, carries = (", ".join(writer.take_operands(count)[0]) for count in writer.take_integers(SEGMENTS))
        del writer.attributes[_RESULT_SEGMENTS]
        writer.write(f"({inputs}) inits ({carries})")
        self._REST.print(writer, op)


def top_k(*options: str) -> Sequence:
    optional = (Maybe(f", {name} = ", AnyAttribute(name)) for name in options)
    return Sequence(
        "(", OPERAND, ", k = ", Number("k"), *optional, ")", ATTRIBUTES, " : ", OperandTypes(), ArrowTypes()
    )


_ARROW = Sequence(ATTRIBUTES, " : ", OperandTypes(), " -> ", ResultTypes())
_BROADCASTING = (
    "add and atan2 compare complex divide maximum minimum multiply next_after or polygamma power remainder "
    "shift_left shift_right_arithmetic shift_right_logical subtract xor zeta"
)
_UNARY = (
    "_asin_acos_kernel acos acosh asin asinh atan atanh bessel_i1e conj cosh digamma erf erf_inv erfc is_inf "
    "is_neg_inf is_pos_inf lgamma sinh square tan"
)

SYNTAXES = syntaxes_of(
    "chlo",
    {
        " ".join(f"broadcast_{name}" for name in _BROADCASTING.split()): [" ", Operands(2), SIGNATURE],
        "broadcast_select": [" ", Operands(3), SIGNATURE],
        _UNARY: [" ", OPERAND, _ARROW],
        "mulhi next_after polygamma zeta": [" ", Operands(2), _ARROW],
        "constant": [CONSTANT],
        "top_k": [top_k("is_stable")],
        "scan": [Scan()],
    },
)
