from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import Ints, ints, where
from graphstore.passes import Context, Pass
from graphstore.transforms.outside import _limits, _mapping, _parallel
from graphstore.transforms.outside._channels import number_channels
from graphstore.transforms.outside._hosts import hosts_of, modules_with_tpus
from graphstore.transforms.outside._marks import MAP_MARK, MARK, MARKS
from graphstore.transforms.outside._transfers import move_to_host
from graphstore.transforms.outside._twins import make_twins

_CLUSTERS, _CONTROL_FLOW = "outside/clusters", "outside/control-flow"


@dataclass(frozen=True)
class ExtractOutsideCompilation(Pass):
    """Moves the marked ops of a cluster to a launch on the host, which runs beside it and exchanges values with it.

        "tf_device.cluster"() ({                                "tf_device.parallel_execute"() ({
          %0 = "tf.A"()                                           launch { %a = "tf._XlaRecvAtHost"(%key)
          %1 = "tf.B"(%0) {_xla_outside_compilation = "0"}  ->             %b = "tf.B"(%a)
          "tf.C"(%1)                                                       "tf._XlaSendFromHost"(%b, %key) }
                                                                }, {
                                                                  cluster { %0 = "tf.A"()
                                                                            %1 = "tf._XlaHostComputeMlir"(%0)
                                                                            "tf.C"(%1) }

    A `tf.IfRegion` or `tf.WhileRegion` around marked ops gets a twin on the host. Where a result has a dynamic
    shape, the device also gets the text of the host's ops, to infer it from. With `_xla_map_outside_compilation`,
    the host of each core works on that core's shard. All marks are then removed.

    It fails if a string or a resource would have to cross, or is a result of a cluster. As in TensorFlow, marked
    ops in other regions, such as those of a `tf.CaseRegion`, stay on the device. So do the last ones of a block,
    if a region of one uses a result of dynamic shape of another.
    """

    name = "tf-extract-outside-compilation"
    anchor = "builtin.module"

    def run(self, ir: Context) -> None:
        with_tpus, born = modules_with_tpus(ir), ir.tables.layout.post
        ir.expect(MARKS, _CLUSTERS, _CONTROL_FLOW)
        marks = ir.find(MARKS)
        # A cluster's channels are numbered as the ops that hold them end.
        clusters, flow = (
            found.with_columns(pl.col("op").cast(pl.Int32), turn=born[ints(found, "op")].astype(np.int64) << 32)
            for found in (ir.find(_CLUSTERS), ir.find(_CONTROL_FLOW))
        )
        modules = ir.anchor_of(ints(clusters, "op"))
        clusters = clusters.with_columns(
            has_tpu=np.isin(modules, with_tpus), mapped=np.isin(modules, _limits.mapped_modules(ir, marks))
        )

        marked = ints(marks, "op")
        for batch in ir.innermost_first(clusters):
            if len(batch := _around(ir, batch, marked)):
                _extract(ir, batch, _around(ir, flow, marked), marked, born)
                marked = marked[~ir.tables.layout.within(ir.tables.layout.parent[ints(batch, "op")])[marked]]

        steps.drop_attributes(ir, where(ir.tables.layout.within(ir.anchors)), MARK, MAP_MARK)
        _limits.check_results(ir, ints(clusters, "op"))


def _around(ir: Context, found: pl.DataFrame, marked: Ints) -> pl.DataFrame:
    """The rows whose `op` stays on the device, but holds a marked op."""
    layout = ir.tables.layout
    return found.filter((layout.holding(marked) & ~layout.within(marked))[ints(found, "op")])


def _extract(ir: Context, clusters: pl.DataFrame, flow: pl.DataFrame, marked: Ints, born: Ints) -> None:
    ops = ints(clusters, "op")
    flow = flow.with_columns(cluster=ir.enclosing(flow["op"], ops))
    launches = _parallel.add_launches(ir, hosts_of(ir, ops).join(clusters, on="op", maintain_order="left"))
    bodies = launches.filter(core=0).with_columns(cluster="op", block=ir.tables.entry_block(ops))
    blocks, keys = bodies, []
    if len(flow := flow.join(bodies.drop("op", "turn"), on="cluster", maintain_order="left")):
        twins = make_twins(ir, flow)
        blocks, keys = pl.concat([blocks, twins.blocks.select(blocks.columns)]), twins.keys
        marked = np.append(marked, twins.ops)
    # A twin is filled first, and then leaves its own block like any marked op.
    for holders in ir.innermost_first(blocks.select("op").unique()):
        keys += move_to_host(ir, blocks.join(holders, on="op"), marked, born)

    talking = number_channels(ir, keys)
    _mapping.copy_to_cores(ir, launches.filter("mapped"))
    _parallel.erase_placeholders(ir, launches.filter(~pl.col("op").is_in(talking)))
    _parallel.pass_results(ir, launches)
    _limits.check_crossings(ir)
