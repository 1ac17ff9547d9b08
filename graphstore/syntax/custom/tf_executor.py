import itertools
from collections.abc import Callable

from graphstore.syntax import canonical
from graphstore.syntax.canonical import CONTROL
from graphstore.syntax.directives import (
    ATTRIBUTES,
    CALL_OPERANDS,
    OPERAND,
    TYPED_OPERANDS,
    Defaulted,
    Fixed,
    ImpliedTypes,
    Maybe,
    Number,
    OneType,
    OperandAndResultTypes,
    Operands,
    Region,
    Sequence,
    String,
    Syntax,
    first_result,
    yielded_types,
)
from graphstore.syntax.form import Form, implied_body
from graphstore.syntax.parser import Parser
from graphstore.syntax.writer import Writer

_TOKEN = "!tf_executor.token"
_YIELD = "tf_executor.yield"
_MOST_SWITCH_OUTPUTS = 1 << 20


class IslandBody(Region):
    """A region, or `wraps` and the one op whose results the island yields."""

    def parse(self, parser: Parser, op: Form) -> None:
        if not parser.accept("wraps"):
            super().parse(parser, op)
            return
        wrapped = parser.generic_op()
        op.location = wrapped.location
        op.regions.append(implied_body(wrapped, _YIELD))

    def print(self, writer: Writer, op: Form) -> None:
        body = writer.next_region()
        if body.implied and not body.arguments and not op.attributes:
            writer.write("wraps ")
            writer.generic_op(body.implied[0])
            writer.fold(body)
        else:
            super().print(writer, op)


class OutputCount(Number):
    def read(self, parser: Parser) -> str:
        start, count = parser.position, super().read(parser)
        if not 0 < canonical.integer(count) <= _MOST_SWITCH_OUTPUTS:
            parser.fail(f"the number of outputs must be from 1 to {_MOST_SWITCH_OUTPUTS:,}", start)
        return count


def _then_controls(op: Form, *types: str) -> list[str]:
    return [*types, *[CONTROL] * (len(op.operands) - len(types))]


def _typed(implies: Callable[[str, Form], OperandAndResultTypes], *, or_function: bool = True) -> Sequence:
    return Sequence(" : ", OneType(first_result, implies, or_function), ATTRIBUTES)


def _graph_types(op: Form) -> OperandAndResultTypes:
    return [], list(itertools.takewhile(lambda type: type != CONTROL, yielded_types(op)))


def _forwarding_types(type: str, op: Form) -> OperandAndResultTypes:
    return _then_controls(op, type), [type, CONTROL]


def _switch_types(type: str, op: Form) -> OperandAndResultTypes:
    return _then_controls(op, type, "tensor<i1>"), [type, type, CONTROL]


def _switch_n_types(type: str, op: Form) -> OperandAndResultTypes:
    outputs = canonical.integer(op.attributes["num_outs"])
    return _then_controls(op, type, "tensor<i32>"), [*[type] * outputs, CONTROL]


def _merge_types(type: str, op: Form) -> OperandAndResultTypes:
    return _then_controls(op, type, type), [type, "tensor<i32>", CONTROL]


SYNTAXES = [
    Syntax("tf_executor.graph", " ", Region("tf_executor.fetch"), ImpliedTypes(_graph_types), ATTRIBUTES),
    Syntax("tf_executor.fetch", TYPED_OPERANDS, ATTRIBUTES),
    Syntax(
        "tf_executor.island",
        *(Maybe(CALL_OPERANDS), " ", IslandBody(_YIELD)),
        ImpliedTypes(lambda op: (_then_controls(op), [*yielded_types(op), CONTROL])),
        ATTRIBUTES,
        folds=True,
    ),
    Syntax(_YIELD, TYPED_OPERANDS, ATTRIBUTES),
    Syntax("tf_executor.Switch", " ", Operands(), _typed(_switch_types)),
    Syntax(
        "tf_executor._SwitchN",
        *(" ", Operands(2), " of ", OutputCount("num_outs"), Maybe(" ", CALL_OPERANDS)),
        _typed(_switch_n_types, or_function=False),
    ),
    Syntax("tf_executor.Merge", " ", Operands(), _typed(_merge_types)),
    Syntax(
        "tf_executor.Enter",
        *(" ", Operands(), " frame ", String("frame_name")),
        Defaulted(
            " parallel_iterations ",
            Number("parallel_iterations"),
            name="parallel_iterations",
            default="10 : i64",
        ),
        Defaulted(" constant ", Fixed("is_constant", "true"), name="is_constant", default="false"),
        _typed(_forwarding_types),
    ),
    Syntax("tf_executor.Exit", " ", Operands(), _typed(_forwarding_types, or_function=False)),
    Syntax("tf_executor.LoopCond", " ", Operands(), _typed(_forwarding_types)),
    Syntax(
        "tf_executor.NextIteration.Source",
        _typed(lambda type, op: ([], [type, _TOKEN, CONTROL]), or_function=False),
    ),
    Syntax(
        "tf_executor.NextIteration.Sink",
        *("[", OPERAND, "] ", Operands(), " : "),
        OneType(lambda op: op.operand_types[1], lambda type, op: (_then_controls(op, _TOKEN, type), [])),
        ATTRIBUTES,
    ),
    Syntax(
        "tf_executor.ControlTrigger",
        *(Maybe(" ", Operands()), ImpliedTypes(lambda op: (_then_controls(op), [CONTROL])), ATTRIBUTES),
        # With nothing after the name, MLIR takes the next op's results for this one's operands.
        printed_if=lambda op: bool(op.operands or op.attributes),
    ),
]
