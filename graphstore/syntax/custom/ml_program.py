from graphstore.syntax.custom.func import VISIBILITY, function
from graphstore.syntax.directives import (
    ATTRIBUTES,
    OPERAND,
    TYPED_OPERANDS,
    AnyAttribute,
    Directive,
    Fixed,
    ImpliedTypes,
    Maybe,
    OneType,
    OperandTypes,
    Reference,
    ResultTypes,
    SymbolName,
    Syntax,
    first_result,
)
from graphstore.syntax.form import Form
from graphstore.syntax.parser import Parser
from graphstore.syntax.writer import Writer

_TOKEN = "!ml_program.token"
_GLOBAL = (" ", Reference("global"))


class Ordering(Directive):
    """The tokens that an op waits for: `ordering(%a, %b -> !ml_program.token)`, or `()` for none."""

    def parse(self, parser: Parser, op: Form) -> None:
        parser.expect("ordering")
        parser.expect("(")
        if parser.accept("("):
            parser.expect(")")
        else:
            op.operands += parser.operands()
        for token in ("->", _TOKEN, ")"):
            parser.expect(token)

    def print(self, writer: Writer, op: Form) -> None:
        writer.write(f" ordering({', '.join(writer.take_operands()[0]) or '()'} -> {_TOKEN})")


class StatedVisibility(Directive):
    """MLIR's parser insists on a global's visibility, so one that has none is printed in generic form."""

    def parse(self, parser: Parser, op: Form) -> None:
        VISIBILITY.parse(parser, op)

    def print(self, writer: Writer, op: Form) -> None:
        if not VISIBILITY.has_content(writer, op):
            raise ValueError("a global's custom syntax needs a visibility")
        VISIBILITY.print(writer, op)


SYNTAXES = [
    function("ml_program.func"),
    function("ml_program.subgraph"),
    Syntax("ml_program.return", ATTRIBUTES, TYPED_OPERANDS),
    Syntax("ml_program.output", ATTRIBUTES, TYPED_OPERANDS),
    Syntax("ml_program.token", ATTRIBUTES, ImpliedTypes(lambda op: ([], [_TOKEN]))),
    Syntax(
        "ml_program.global",
        *(StatedVisibility(), Maybe(" mutable", Fixed("is_mutable")), " ", SymbolName("sym_name")),
        *(Maybe("(", AnyAttribute("value"), ")"), " : ", AnyAttribute("type"), ATTRIBUTES),
    ),
    Syntax("ml_program.global_load", *_GLOBAL, " : ", ResultTypes(), ATTRIBUTES),
    Syntax("ml_program.global_load_const", *_GLOBAL, " : ", ResultTypes(), ATTRIBUTES),
    Syntax("ml_program.global_store", *_GLOBAL, " = ", OPERAND, " : ", OperandTypes(), ATTRIBUTES),
    Syntax(
        "ml_program.global_load_graph",
        *(*_GLOBAL, Ordering(), " : "),
        OneType(first_result, lambda type, op: ([_TOKEN] * len(op.operands), [type, _TOKEN])),
        ATTRIBUTES,
    ),
    Syntax(
        "ml_program.global_store_graph",
        *(*_GLOBAL, " = ", OPERAND, Ordering(), " : "),
        OneType(
            lambda op: op.operand_types[0],
            lambda type, op: ([type] + [_TOKEN] * (len(op.operands) - 1), [_TOKEN]),
        ),
        ATTRIBUTES,
    ),
]
