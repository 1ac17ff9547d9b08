from graphstore.syntax.directives import (
    ATTRIBUTES,
    CALL_OPERANDS,
    CONSTANT,
    OPERAND,
    SHARED_TYPE,
    SIGNATURE,
    TYPED_OPERANDS,
    Directive,
    Keyword,
    Maybe,
    Number,
    OperandTypes,
    Region,
    Sequence,
    String,
    Stripped,
    SymbolName,
    syntaxes_of,
)
from graphstore.syntax.form import Form
from graphstore.syntax.parser import Parser
from graphstore.syntax.writer import Writer


class Arguments(Directive):
    """`(%name: type, ...)`, for the next region."""

    def parse(self, parser: Parser, op: Form) -> None:
        parser.declared = parser.enclosed("(", parser.argument)

    def print(self, writer: Writer, op: Form) -> None:
        writer.declared = writer.next_region().arguments
        writer.write("(", ", ".join(map(writer.argument, writer.declared)), ")")


def _sharding(name: str) -> Stripped:
    return Stripped(name, "#sdy.sharding...")


def _axes(name: str) -> Sequence:
    return Sequence(" ", Stripped(name, "#sdy<axis_ref_list...>", "{"))


def _axes_by_dimension(name: str) -> Sequence:
    return Sequence(" ", Stripped(name, "#sdy<list_of_axis_ref_lists...>", "["))


_IN, _OUT = (
    Sequence(f" {name}=", Stripped(name, "#sdy.sharding_per_value<...>", "["))
    for name in ("in_shardings", "out_shardings")
)
_BODY = Sequence(" ", Arguments(), " ", Region(), SIGNATURE)
_COLLECTIVE = Sequence(" ", OPERAND, " out_sharding=", _sharding("out_sharding"), SHARED_TYPE)
_REDUCTION = Maybe(" ", Keyword("reduction_op", ("sum", "max", "min"), "{index} : i32"))
_DIRECTION = Keyword("allowed_direction", ("NONE", "FORWARD", "BACKWARD", "BOTH"), "{index} : i32")

SYNTAXES = syntaxes_of(
    "sdy",
    {
        "mesh": [" ", SymbolName("sym_name"), " = ", Stripped("mesh", "#sdy.mesh..."), ATTRIBUTES],
        "constant": [CONSTANT],
        "return": [ATTRIBUTES, TYPED_OPERANDS],
        "sharding_constraint reshard": [" ", OPERAND, " ", _sharding("sharding"), SHARED_TYPE],
        "sharding_group": [" ", OPERAND, " group_id=", Number("group_id"), ATTRIBUTES, " : ", OperandTypes()],
        "propagation_barrier": [" ", OPERAND, " allowed_direction=", _DIRECTION, SHARED_TYPE],
        "data_flow_edge": [" ", OPERAND, Maybe(" sharding=", _sharding("sharding")), SHARED_TYPE],
        "func_data_flow_edge": [" ", OPERAND, SHARED_TYPE],
        "manual_computation": [
            *(CALL_OPERANDS, _IN, _OUT),
            *(" manual_axes=", Stripped("manual_axes", "#sdy<manual_axes...>", "{"), _BODY),
        ],
        "named_computation": ["<", String("name"), ">", CALL_OPERANDS, Maybe(_IN), Maybe(_OUT), _BODY],
        "all_gather": [_axes_by_dimension("gathering_axes"), _COLLECTIVE],
        "all_reduce": [_REDUCTION, _axes("reduction_axes"), _COLLECTIVE],
        "all_slice": [_axes_by_dimension("slicing_axes"), _COLLECTIVE],
        "all_to_all": [" ", Stripped("params", "#sdy<all_to_all_param_list...>", "["), _COLLECTIVE],
        "collective_permute": [_COLLECTIVE],
        "reduce_scatter": [_REDUCTION, _axes_by_dimension("reduce_scatter_axes"), _COLLECTIVE],
        "replicated_to_unreduced": [_axes("axes"), _COLLECTIVE],
        "sharded_to_unreduced": [_axes_by_dimension("axes"), _COLLECTIVE],
    },
)
