from graphstore.errors import counted
from graphstore.syntax import canonical
from graphstore.syntax.directives import (
    ATTRIBUTES,
    CALL_OPERANDS,
    OPERAND,
    SEGMENTS,
    TYPED_OPERANDS,
    Directive,
    FunctionType,
    ImpliedTypes,
    OperandAndResultTypes,
    OperandTypes,
    Reference,
    Region,
    ResultTypes,
    String,
    Syntax,
    yielded_types,
)
from graphstore.syntax.form import Argument, Form
from graphstore.syntax.parser import Parser
from graphstore.syntax.writer import Writer

_MOST_REPLICAS = 1 << 20


def _replicas(attributes: dict[str, str]) -> int:
    count = attributes.get("n", "").partition(" : ")[0]
    return int(count) if count.isdecimal() else 0


class ReplicaInputs(Directive):
    """`([%a, %b] as %each: type, %c as %packed: type) {n = 2 : i32}`. Packed inputs count as the last."""

    def parse(self, parser: Parser, op: Form) -> None:
        def input() -> tuple[bool, list[str], Argument]:
            packed = not parser.peek("[")
            operands = [parser.operand()] if packed else parser.enclosed("[", parser.operand)
            parser.expect("as")
            name = parser.value_name()
            parser.expect(":")
            return packed, operands, Argument(name, parser.type())

        start = parser.position
        inputs = sorted(parser.enclosed("(", input) if parser.peek("(") else [], key=lambda input: input[0])
        parser.unrecorded(lambda: parser.optional_dictionary(op))
        replicas = _replicas(op.attributes)
        if not 2 <= replicas <= _MOST_REPLICAS:
            parser.fail(f"'{op.name}' needs an attribute n, from 2 to {_MOST_REPLICAS:,}", start)
        for packed, operands, argument in inputs:
            if not packed and len(operands) != replicas:
                parser.fail(f"n is {replicas}, but an input lists {counted(len(operands), 'value')}", start)
            op.operands += operands
            op.operand_types += [argument.type] * len(operands)
            parser.declared.append(argument)
        packed_count = sum(packed for packed, _, _ in inputs)
        sizes = [len(op.operands) - packed_count, packed_count]
        op.attributes.setdefault(SEGMENTS, canonical.dense_array("i32", sizes))

    def print(self, writer: Writer, op: Form) -> None:
        packed_count = writer.take_integers(SEGMENTS)[1]
        # The syntax has no place for the arguments' locations, so ops that have any print in generic form.
        writer.declared = op.regions[0].arguments
        inputs = []
        for argument in writer.declared:
            packed = writer.operands_left <= packed_count
            operands = ", ".join(writer.take_operands(1 if packed else _replicas(op.properties))[0])
            inputs.append(f"{operands if packed else f'[{operands}]'} as {writer.argument(argument)}")
        if inputs:
            writer.write("(", ", ".join(inputs), ")")
        writer.remaining_attributes(" ")


def _replicate_types(op: Form) -> OperandAndResultTypes:
    return op.operand_types, [type for type in yielded_types(op) for _ in range(_replicas(op.attributes))]


SYNTAXES = [
    Syntax("tf_device.return", ATTRIBUTES, TYPED_OPERANDS),
    Syntax(
        "tf_device.replicate",
        ReplicaInputs(),
        " ",
        Region("tf_device.return"),
        ImpliedTypes(_replicate_types),
    ),
    Syntax(
        "tf_device.remote_run",
        *(" ", String("host"), " ", Reference("callee"), CALL_OPERANDS, ATTRIBUTES, " : ", FunctionType()),
    ),
    Syntax(
        "tf_device.send",
        *(" ", OPERAND, " ", String("key"), " ", String("dst_host"), ATTRIBUTES, " : ", OperandTypes()),
    ),
    Syntax("tf_device.receive", " ", String("key"), " ", String("src_host"), ATTRIBUTES, " : ", ResultTypes()),
]
