from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.derived.calls import FUNCTION
from graphstore.derived.types import shaped
from graphstore.ir.arrays import NONE, Ints, arange, each_distinct, follow, ints
from graphstore.passes import Context, Pass
from graphstore.syntax import canonical
from graphstore.transforms.optimize._space_to_depth import SpaceToDepth

_CALL, _CONVOLUTION, _REPLICATE = "tf_device.cluster_func", "tf.Conv2D", "tf_device.replicate"
_CALLS, _CONVOLUTIONS, _NAMED = "optimize/cluster-functions", "optimize/nhwc-convolutions", "general/ops-named"
_MOST_BATCH_OR_DEPTH = 8


@dataclass(frozen=True)
class TpuSpaceToDepth(Pass):
    """Moves blocks of an image into its depth on the host, so that a TPU's first convolution has no stride.

        %x = "tf.IteratorGetNext"(%it) : 2x224x224x3        %x = "tf.IteratorGetNext"(%it)
        "tf_device.cluster_func"(%x) <{func = @f}>          %s = "tf.SpaceToDepth"(%x) : 2x112x112x12
        func.func @f(%x) {                              ->  "tf_device.cluster_func"(%s) <{func = @f}>
          %p = "tf.Pad"(%x, ...)                            ...
          "tf.Conv2D"(%p, %w : 7x7x3x64), strides 2           "tf.Conv2D"(%p, %regrouped : 4x4x12x64), strides 1

    It looks at a module's first cluster, and there at the first convolution of an argument with a batch and a depth
    of at most 8, through pads and casts. That argument must have no other user. The filter's gradient is rewritten
    to match. The pass fails unless a pad feeds the convolution and the filter's shape is static. As in TensorFlow,
    the function changes even if its input doesn't come from an iterator on a CPU, and so isn't rearranged.
    """

    name = "tf-tpu-space-to-depth-pass"
    anchor = "builtin.module"
    triggers = (_CALL,)

    def run(self, ir: Context) -> None:
        if not ir.has(_CONVOLUTION) or not len(found := _first_convolutions(ir)):
            return
        buffer = steps.EditBuffer(ir)
        for call, holder, convolution, argument, block in found["call", "holder", "op", "argument", "block"].rows():
            rewrite = SpaceToDepth(buffer, block)
            _rearrange_input(ir, rewrite, call, holder, ir.tables.values.item(argument, "index"))
            if (pad := _pad_of(ir, buffer, convolution)) != NONE:
                rewrite.convolution(convolution, pad)
        buffer.commit()
        steps.extend_signatures(ir, found["function"])


def _first_convolutions(ir: Context) -> pl.DataFrame:
    """For each module's first `call`, the convolution `op` to rewrite, its `argument` and the size of a `block`."""
    ir.expect(_CALLS, _CONVOLUTIONS, _NAMED)
    tables, calls, found = ir.tables, ir.find(_CALLS), ir.find(_CONVOLUTIONS)
    module = ir.anchor_of(ints(calls, "op"))
    calls = calls.filter(pl.Series(module).is_first_distinct()).rename({"op": "call"})
    found = found.filter(tables.op_uses.counts[ints(found, "op")] > 0)
    arguments = _sources(ir)[tables.operand(ints(found, "op"), 0)]
    function = tables.layout.nearest(tables.named(FUNCTION))[ints(found, "op")]
    found = found.with_columns(argument=arguments, function=function.astype(np.int64))
    found = found.filter(ints(tables.values, "op")[arguments] == NONE)
    found = found.filter(each_distinct(tables.values["type"].gather(found["argument"]), _is_thin_image))
    found = found.unique("function", keep="first", maintain_order=True).join(calls, on="function")

    uses = np.bincount(ints(tables.uses, "value"), minlength=len(tables.values))[ints(found, "argument")]
    batch, rows, columns = (pl.col("strides").list.get(axis) for axis in range(3))
    return found.filter(uses == 1, batch == 1, rows == columns, rows > 1).with_columns(block=rows)


def _sources(ir: Context) -> Ints:
    """By value: the one that it is made from through any pads and casts."""
    results = ir.results(ir.query(_NAMED, names=["tf.Pad", "tf.Cast"])["op"])
    values, operands = ints(results, "value"), ir.tables.operand(ints(results, "op"), 0)
    source = arange(len(ir.tables.values))
    source[values] = np.where(operands == NONE, values, operands)
    return follow(source)


def _is_thin_image(type: str) -> bool:
    shape = shaped(type).shape or ()
    return len(shape) == 4 and max(shape[0], shape[3]) <= _MOST_BATCH_OR_DEPTH


def _rearrange_input(ir: Context, rewrite: SpaceToDepth, call: int, holder: int, index: int) -> None:
    """TensorFlow takes a replicated input by its place among the replicate's arguments, not the call's operands."""
    buffer, operands = rewrite.buffer, rewrite.buffer.operands(call)
    is_replicated, body = buffer.name[holder] == _REPLICATE, buffer.block[call]
    if index < len(operands) and not (is_replicated and ir.tables.value_block[operands[index]] == body):
        rewrite.on_host(call, [index])
    arguments = ir.tables.block_arguments[body][index : index + 1].tolist() if is_replicated else []
    if arguments and arguments[0] in operands and buffer.attribute(holder, "devices"):
        count = canonical.integer(buffer.attribute(holder, "n"))
        replicated = int(canonical.dense_array_items(buffer.attribute(holder, "operandSegmentSizes"))[0])
        first, packed = index * count, replicated + index - replicated // count
        if type := rewrite.on_host(holder, range(first, first + count) if first < replicated else [packed]):
            buffer.set_type(arguments[0], type)


def _pad_of(ir: Context, buffer: steps.EditBuffer, convolution: int) -> int:
    """The pad that feeds it, or NONE if a rank that the rewrite needs is unknown."""
    operands = buffer.operands(convolution)
    pad = buffer.producer[operands[0]]
    is_padded = buffer.name[pad] == "tf.Pad" and len(buffer.operands(pad)) == 2
    tensors = [shaped(buffer.type[value]) for value in (*operands, *(buffer.operands(pad)[:1] if is_padded else ()))]
    if any(tensor.shape is None for tensor in tensors):
        return NONE
    if not is_padded:
        raise ir.tables.error(convolution, "must be fed by a tf.Pad, to take its input with blocks in its depth")
    if [tensor.rank for tensor in tensors] != [4, 4, 4] or tensors[1].elements is None:
        raise ir.tables.error(convolution, "needs an input of rank 4, and a filter with a static shape of that rank")
    return pad
