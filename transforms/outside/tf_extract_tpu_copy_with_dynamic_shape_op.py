from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.ir.arrays import ints, mask_of
from graphstore.passes import Context, Pass
from graphstore.transforms.device._ops import EMPTY_LAUNCH, LAUNCH
from graphstore.transforms.outside._launches import drop_results, fit_results, returned, yield_inner
from graphstore.transforms.tpu import _topology
from graphstore.transforms.tpu._cases import distinct_cases
from graphstore.transforms.tpu._mesh import first_tpu

_COPY = "tf.TPUCopyWithDynamicShape"
_HOST_ALIAS, _CORE_ALIAS = _topology.host_alias(0), _topology.core_alias(0)


@dataclass(frozen=True)
class ExtractTPUCopyWithDynamicShapeOp(Pass):
    """Moves each copy with a dynamic shape from its launch on the host into one of its own on the first TPU.

        %r = launch "TPU_REPLICATED_HOST_0" {               %a = launch "TPU_REPLICATED_HOST_0" { "tf.Cast"(%x) }
          %0 = "tf.Cast"(%x)                            ->  %r = launch "TPU_REPLICATED_CORE_0" {
          %1 = "tf.TPUCopyWithDynamicShape"(%0, %size)        "tf.TPUCopyWithDynamicShape"(%a, %size)
          tf_device.return %1                               }
        }

    A copy stays if its launch does more with it than return it. It fails unless every copy stands directly in a
    launch on the first host.
    """

    name = "tf-extract-tpu-copy-with-dynamic-shape-op"
    anchor = "func.func"
    triggers = (_COPY,)

    def run(self, ir: Context) -> None:
        copies = _placed(ir, ir.find("outside/dynamic-copies"))
        tables = ir.tables
        producers, users = tables.value_owner[ints(tables.uses, "value")], ints(tables.uses, "op")
        returning = mask_of(ir.terminators(copies["launch"]), len(tables.ops))[users]
        needed = producers[~returning | (tables.layout.parent[users] != tables.layout.parent[producers])]
        copies = copies.filter(~mask_of(needed, len(tables.ops))[ints(copies, "op")])
        for launches in ir.innermost_first(copies.select(op="launch").unique()):
            _extract(ir, copies.join(launches, left_on="launch", right_on="op", maintain_order="left"))


def _placed(ir: Context, copies: pl.DataFrame) -> pl.DataFrame:
    """The copies, with the `target` device that each must go to."""
    ir.tables.refuse(copies.filter(pl.col("device").is_null()), f"must stand directly in a {LAUNCH}")
    tables, replicated = ir.tables, pl.col("device") == _HOST_ALIAS
    copies = copies.with_columns(module=tables.layout.nearest(tables.named("builtin.module"))[ints(copies, "op")])
    modules = copies["module"].unique()
    devices = dict(zip(modules, _topology.module_devices(tables, modules.to_numpy()), strict=True))
    cores, cases = distinct_cases(tables, copies, lambda module: first_tpu(devices[module])[:2], "module")
    copies = copies.hstack(pl.DataFrame(cores, ["tpu", "host"], orient="row")[cases])
    tables.refuse(
        copies.filter(~replicated, pl.col("device") != pl.col("host")),
        f"is launched on {{device!r}}, but must be on the first host: {{host}} or {_HOST_ALIAS}",
    )
    return copies.with_columns(target=pl.when(replicated).then(pl.lit(_CORE_ALIAS)).otherwise("tpu"))


def _extract(ir: Context, copies: pl.DataFrame) -> None:
    launches = copies["launch"].unique()
    steps.strip_attributes(ir, launches, keep="^device$")
    fit_results(ir, launches)
    results = returned(ir, launches)
    is_copied = pl.col("value").is_in(ir.results(copies["op"])["value"].implode())
    drop_results(ir, results.filter(is_copied | ~pl.struct("op", "value").is_first_distinct()))

    places = copies.select(anchor="launch", side=pl.lit("after"), origin="op", device=pl.format('"{}"', "target"))
    holders = steps.insert(ir, EMPTY_LAUNCH, places.with_columns(rank=-pl.int_range(pl.len())))["op"]
    steps.wrap(ir, copies.select("op", holder=holders), yield_unused=True)

    kept = returned(ir, launches)
    steps.replace_uses(ir, kept.unique("value", keep="first").select("value", by="result", outside="op"))
    needed = ir.operands(copies["op"]).join(copies, on="op", maintain_order="left").select("value", op="launch")
    yield_inner(ir, needed)
