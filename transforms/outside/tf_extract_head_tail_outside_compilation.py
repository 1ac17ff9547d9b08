from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import Ints, Mask, ints, mask_of, one_of, where
from graphstore.kernels.reachability import reachable
from graphstore.passes import Context, Pass
from graphstore.transforms.device._ops import CLUSTER, EMPTY_LAUNCH, PARALLEL_EXECUTE, REPLICATE
from graphstore.transforms.outside._hosts import hosts_of
from graphstore.transforms.outside._launches import drop_results, fit_results, returned, yield_inner
from graphstore.transforms.outside._marks import MAP_MARK, MARK, MARKS, marked_ops
from graphstore.transforms.outside._uses import uses_within
from graphstore.transforms.tpu._topology import module_devices

_EMBEDDING_OPS = (
    "tf.EnqueueTPUEmbeddingArbitraryTensorBatch",
    "tf.EnqueueTPUEmbeddingRaggedTensorBatch",
    "tf.EnqueueTPUEmbeddingSparseTensorBatch",
    "tf.RecvTPUEmbeddingActivations",
    "tf.SendTPUEmbeddingGradients",
)
_CLOSED = (REPLICATE, PARALLEL_EXECUTE)
"""TensorFlow's analysis doesn't look into these for effects that aren't on handles."""


@dataclass(frozen=True)
class ExtractHeadTailOutsideCompilation(Pass):
    """Moves the marked ops at the head and the tail of a cluster into launches on the host, before and after it.

        %r = "tf_device.cluster"() ({                           %0 = launch { "tf.A"(%x) }
          %0 = "tf.A"(%x) {_xla_outside_compilation = "0"}  ->  %1 = cluster { "tf.B"(%0) }
          %1 = "tf.B"(%0)                                       %r = launch { "tf.C"(%1) }
          %2 = "tf.C"(%1) {_xla_outside_compilation = "0"}
          tf_device.return %2

    An op stays if data, or the nearest side effect, ties it to one that stays. Embedding ops are free of side
    effects here. Ops with `_xla_map_outside_compilation` are left to tf-extract-outside-compilation.
    """

    name = "tf-extract-head-tail-outside-compilation"
    anchor = "builtin.module"

    def run(self, ir: Context) -> None:
        module_devices(ir.tables, ir.anchors)  # Malformed devices are an error even without a cluster.
        if not ir.has(CLUSTER):
            return
        ir.expect(MARKS, "general/ops-named")
        marked = marked_ops(ir)
        marked = marked[~one_of(ir.tables.attribute_of(marked, MAP_MARK), "true", "false")]
        for clusters in ir.innermost_first(ir.find("general/ops-named", names=[CLUSTER])):
            found = ir.bodies(clusters["op"]).rename({"holder": "cluster"})
            if (movable := mask_of(marked, len(ir.tables.ops))[ints(found, "op")]).any():
                head, tail = _ends(ir, ints(found, "op"), movable)
                _extract(ir, found.filter(head), found.filter(tail))


def _ends(ir: Context, ops: Ints, movable: Mask) -> tuple[Mask, Mask]:
    """Which of the ops are at a head, and which at a tail."""
    ordered = where(~ir.tables.named(*_EMBEDDING_OPS)[ops])
    later, earlier = ir.effect_order(ops[ordered], _CLOSED)
    order = pl.DataFrame({"op": ordered[later], "earlier": ordered[earlier]})
    before, after = order.group_by("op").max(), order.group_by("earlier").min()

    users, producers = ir.dependencies(ops)
    forward = np.append(producers, before["earlier"]), np.append(users, before["op"])
    backward = np.append(users, after["op"]), np.append(producers, after["earlier"])
    head = ~reachable(len(ops), *forward, where(~movable))
    return head, ~reachable(len(ops), *backward, where(~movable | head))


def _extract(ir: Context, head: pl.DataFrame, tail: pl.DataFrame) -> None:
    both = pl.concat([head, tail])
    clusters = np.unique(ints(both, "cluster"))
    hosts = hosts_of(ir, clusters, ir.anchor_of(clusters)).filter(core=0)
    steps.drop_attributes(ir, both["op"], MARK)
    _launch(ir, head, hosts, "before")

    # A cluster with a tail returns each value once: those that it did, then those that the tail needs, last op first.
    needed = uses_within(ir.tables, ints(tail, "op"))
    needed = needed[np.argsort(-ir.tables.layout.pre[ints(needed, "op")], kind="stable")]
    needed = needed.select("value", op=ir.tables.layout.parent[ints(needed, "op")])
    _launch(ir, tail, hosts, "after")
    fit_results(ir, with_tails := tail["cluster"].unique())
    results = returned(ir, with_tails)
    drop_results(ir, results)
    yield_inner(ir, pl.concat([results.select("value", "op"), needed]))

    passing = returned(ir, clusters).filter(~pl.col("within"))["op"].unique()
    fit_results(ir, passing)
    drop_results(ir, returned(ir, passing).filter(~pl.col("within")))


def _launch(ir: Context, ops: pl.DataFrame, hosts: pl.DataFrame, side: str) -> None:
    if len(ops):
        places = hosts.join(ops, left_on="op", right_on="cluster", how="semi").select("device", anchor="op")
        launches = steps.insert(ir, EMPTY_LAUNCH, places.with_columns(side=pl.lit(side)))["op"]
        steps.wrap(ir, ops.select("op", holder=pl.col("cluster").replace_strict(places["anchor"], launches)))
