from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.ir.arrays import NONE, Ints, distinct, ints
from graphstore.passes import Context, Pass, option
from graphstore.transforms.optimize._gpu_formats import HINTS, fastest_formats, gpus_by_op
from graphstore.transforms.optimize._layouts import FORMATTED, INTO, LAYOUTS, LIST_DEFAULTS, NCHW, NHWC
from graphstore.transforms.optimize._tensors import Permutation, integers, permuted_list, permuted_type

_FORMATS = "optimize/data-formats"
_PERMUTATION = '%permutation = "tf.Const"() <{value = $constant}> : () -> tensor<4xi64>'
_TRANSPOSE = '%new = "tf.Transpose"(%value, %permutation) : ($value, $permutation) -> $type'
_SIZES = (
    '%new = "tf.DataFormatVecPermute"(%value) <{dst_format = "$target", src_format = "$format"}> : ($value) -> $value'
)

_TABLE = pl.DataFrame(
    [
        (name, list(row.operands), list(row.results), list(row.lists), row.sizes_operand)
        for name, row in LAYOUTS.items()
    ],
    ["name", "operands", "results", "lists", "sizes"],
    orient="row",
)


@dataclass(frozen=True)
class LayoutAssignment(Pass):
    """Gives convolutions, pools, biases and batch normalisations a data format, with transposes around each.

                                                          %0 = "tf.Transpose"(%x, [0, 3, 1, 2])
        %y = "tf.Conv2D"(%x, %f) <{data_format = "NHWC",  %1 = "tf.Conv2D"(%0, %f) <{data_format = "NCHW",
               strides = [1, 2, 2, 1]}>               ->         strides = [1, 1, 2, 2]}>
                                                          %y = "tf.Transpose"(%1, [0, 2, 3, 1])

    Unless one is forced, each op gets the format that is fastest on the GPUs in its module's `tf.devices`. The pass
    fails if a tensor to transpose has a rank other than 4. As in TensorFlow, a `tf.Conv2DBackpropFilter` has its
    filter sizes permuted too, although a filter has one layout in both formats.
    """

    name = "tf-layout-assignment"
    anchor = "func.func"

    force_data_format: str = option("", "NHWC or NCHW, to give to all ops.")

    def run(self, ir: Context) -> None:
        gpus = gpus_by_op(ir)
        if not (self.force_data_format or gpus.any()) or not ir.has(*FORMATTED):
            return
        ir.expect(_FORMATS, HINTS)
        ops = ir.find(_FORMATS, names=list(FORMATTED))
        target = pl.lit(self.force_data_format) if self.force_data_format else fastest_formats(ir, ops, gpus)
        ops = ops.with_columns(target=target).join(_TABLE, on="name", maintain_order="left")
        ops = ops.filter(pl.format("{} {}", "format", "target").is_in([f"{NHWC} {NCHW}", f"{NCHW} {NHWC}"]))
        if len(ops):
            _set_formats(ir, ops)
            _transpose_results(ir, ops)
            _transpose_operands(ir, ops)


def _set_formats(ir: Context, ops: pl.DataFrame) -> None:
    attributes = [ops.select("op", name=pl.lit("data_format"), value=pl.format('"{}"', "target"))]
    for (name,), rows in _each(ops, "lists").group_by("part", maintain_order=True):
        lists = ir.tables.attribute_of(ints(rows, "op"), name, '""').replace('""', LIST_DEFAULTS.get(name, '""'))
        value = _permuted(ir, rows, lists, permuted_list, f"needs {name} for each of 4 dimensions")
        attributes.append(rows.select("op", name="part", value=value))
    steps.set_attributes(ir, pl.concat(attributes))


def _transpose_results(ir: Context, ops: pl.DataFrame) -> None:
    # The constant follows even an op with no result to transpose.
    results = _each(_with_permutations(ir, ops, "format", "after"), "results")
    if len(results):
        results = _with_types(ir, results, ir.tables.op_results.nth(ints(results, "op"), ints(results, "part")))
        steps.set_types(ir, results.select("value", type="permuted"))
        made = steps.insert(ir, _TRANSPOSE, results.with_columns(anchor="constant_op", side=pl.lit("after")))
        steps.replace_uses(ir, results.select("value", by=made["new"]))
        steps.set_operands(ir, made.select("op", index=0, value=results["value"]))


def _transpose_operands(ir: Context, ops: pl.DataFrame) -> None:
    if len(sized := ops.drop_nulls("sizes").rename({"sizes": "part"})):
        _convert(ir, _SIZES, sized.with_columns(value=ir.tables.operand(ints(sized, "op"), ints(sized, "part"))))
    operands = _each(_with_permutations(ir, ops, "target", "before"), "operands")
    operands = _with_types(ir, operands, ir.tables.operand(ints(operands, "op"), ints(operands, "part")))
    _convert(ir, _TRANSPOSE, operands.with_columns(type="permuted"))


def _convert(ir: Context, template: str, operands: pl.DataFrame) -> None:
    made = steps.insert(ir, template, operands.with_columns(anchor="op"))
    steps.set_operands(ir, operands.select("op", index="part", value=made["new"]))


def _each(ops: pl.DataFrame, column: str) -> pl.DataFrame:
    """A row for each `part` that the table lists for an op in this column."""
    return ops.with_columns(part=column).explode("part").drop_nulls("part")


def _with_permutations(ir: Context, ops: pl.DataFrame, format: str, side: str) -> pl.DataFrame:
    constant = pl.col(format).replace({name: integers(order, "i64")[0] for name, order in INTO.items()})
    made = steps.insert(ir, _PERMUTATION, ops.select(anchor="op", side=pl.lit(side), constant=constant))
    return ops.with_columns(made["permutation"], constant_op=made["op"])


def _with_types(ir: Context, rows: pl.DataFrame, values: Ints) -> pl.DataFrame:
    ir.tables.refuse(rows["op"].filter(values == NONE), "lacks an operand or a result that its data format is about")
    types = ir.tables.values["type"].gather(values).cast(pl.String)
    permuted = _permuted(ir, rows, types, permuted_type, "can change its data format only with tensors of rank 4")
    return rows.with_columns(value=values, type=types, permuted=permuted)


def _permuted(
    ir: Context, rows: pl.DataFrame, texts: pl.Series, permute: Callable[[str, Permutation], str], complaint: str
) -> pl.Series:
    """Each row's text in its `target` format."""
    ids, unique = distinct(rows["target"] + " " + texts)
    pairs = (text.split(" ", 1) for text in unique)
    permuted = pl.Series([permute(text, INTO[target]) for target, text in pairs], dtype=pl.String).gather(ids)
    ir.tables.refuse(rows["op"].filter(permuted == ""), complaint)
    return permuted
