from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.derived.calls import callees
from graphstore.ir.arrays import NONE, Ints, ints, lookup
from graphstore.passes import Context, Pass
from graphstore.transforms.device._ops import CLUSTER_FUNC, LAUNCH

_ANNOTATION = "tf.TPUAnnotateTensorsWithDynamicShape"
_VECTOR = r"^tensor<([0-9]+|\?)x([^0-9?*][^,<]*(?:<.*?>)?)(?:, #.*)?>$"


@dataclass(frozen=True)
class TPUAnnotateDynamicShapeInputs(Pass):
    """Turns annotations of dynamic shapes into bounded types of the arguments of a cluster's function.

        %0 = "tf_device.launch"() ({
          %1 = "tf.TPUAnnotateTensorsWithDynamicShape"(%x)
          tf_device.return %1
        })
        "tf_device.cluster_func"(%0) {func = @f}   ->  "tf_device.cluster_func"(%x) {_dynamic_arg_index = [0 : i32]}
        func.func @f(%a: tensor<8xi32>)            ->  @f(%a: tensor<?xi32, #mhlo.type_extensions<bounds = [8]>>)

    Only calls with `_replication_info` count, and only vectors change their type. All annotations are erased, and
    so are the launches that this leaves empty. An annotation outside any launch, on which TensorFlow crashes, is too.
    """

    name = "tf-tpu-annotate-dynamic-shape-inputs"
    anchor = "builtin.module"
    triggers = (CLUSTER_FUNC, _ANNOTATION)

    def run(self, ir: Context) -> None:
        ir.expect("outside/tpu-calls", "outside/launched-inputs")
        calls = ir.find("outside/tpu-calls").join(callees(ir.tables), on="op", maintain_order="left")
        inputs = calls.join(_annotated(ir, ir.query("outside/launched-inputs")), on="op").sort("index")
        annotations = ints(ir.find("general/ops-named", names=[_ANNOTATION]), "op")

        lists = inputs.with_columns(items=pl.format("{} : i32", "index")).group_by("op").agg("items")
        listed = pl.format("[{}]", pl.col("items").list.join(", ").fill_null(""))
        lists = calls.join(lists, on="op", how="left")
        steps.set_attributes(ir, lists.select("op", name=pl.lit("_dynamic_arg_index"), value=listed))
        _bound_arguments(ir, inputs)
        functions = np.unique(ints(calls, "function"))
        if len(defined := functions[ir.tables.entry_block(functions) != NONE]):
            steps.extend_signatures(ir, defined)
        _erase_annotations(ir, annotations)


def _annotated(ir: Context, inputs: pl.DataFrame) -> pl.DataFrame:
    """The operands (`op`, `index`) for which their `launch` returns an annotation's result."""
    tables, launches = ir.tables, ints(inputs, "launch")
    values = tables.operand(ints(inputs, "op"), ints(inputs, "index"))
    returned = tables.operand(tables.terminator(launches), ints(tables.values, "index")[values])
    is_annotated = lookup(tables.named(_ANNOTATION), ir.producers(returned), False)
    return inputs.filter(is_annotated & (ir.producers(values) == launches))


def _bound_arguments(ir: Context, inputs: pl.DataFrame) -> None:
    tables = ir.tables
    bodies = tables.entry_block(ints(inputs, "function"))
    arguments = tables.block_arguments.nth(bodies, ints(inputs, "index"))
    unmatched = inputs.filter((bodies == NONE) | (arguments == NONE))
    tables.refuse(unmatched, "calls a function without a body that takes its operand {index}")

    values, annotated = np.unique(arguments, return_counts=True)
    parts = tables.values["type"].gather(values).cast(pl.String).str.extract_groups(_VECTOR)
    vectors = parts.struct.rename_fields(["size", "element"]).struct.unnest().with_columns(value=values)
    # As in TensorFlow, a second call finds the size already dynamic, and takes that for the bound.
    bound = pl.when(pl.Series(annotated == 1)).then("size").otherwise(pl.lit("?"))
    bounded = pl.format("tensor<?x{}, #mhlo.type_extensions<bounds = [{}]>>", "element", bound)
    steps.set_types(ir, vectors.select("value", type=bounded).drop_nulls())


def _erase_annotations(ir: Context, annotations: Ints) -> None:
    launches = np.setdiff1d(ir.tables.layout.nearest(ir.tables.named(LAUNCH))[annotations], [NONE])
    forwarded = ir.results(annotations).join(ir.operands(annotations).rename({"value": "by"}), on=["op", "index"])
    steps.replace_uses(ir, forwarded.select("value", "by"))
    steps.erase(ir, annotations)
    steps.inline_region(ir, launches[ir.tables.block_ops.counts[ir.tables.entry_block(launches)] == 1])
