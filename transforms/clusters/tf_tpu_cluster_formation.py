from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import Ints, Mask, ints
from graphstore.kernels.clustering import Edges, keepable, last_members
from graphstore.passes import Context, Pass
from graphstore.transforms.clusters._computations import CONSTANT, METADATA, TARGET, check_metadata
from graphstore.transforms.clusters._gathering import Blocks
from graphstore.transforms.clusters._replicated_outputs import OUTPUT
from graphstore.transforms.clusters._replication import INPUT, erase_adapters, replicate
from graphstore.transforms.clusters._scope import in_own_functions, unmark

_CLUSTER = '"tf_device.cluster"() ({ "tf_device.return"() : () -> () }) : () -> ()'


@dataclass(frozen=True)
class TpuClusterFormation(Pass):
    """Gathers the ops of each TPU computation into a cluster, and replicates that if it has several replicas.

        "tf.TPUReplicateMetadata"() {_replication_info = "a", num_replicas = 2}
        %0 = "tf.TPUReplicatedInput"(%x, %y)
        %1 = "tf.Sin"(%0) {_replication_info = "a", _xla_compile_device_type = "TPU"}
        %2:2 = "tf.TPUReplicatedOutput"(%1)

    becomes

        %2:2 = tf_device.replicate([%x, %y] as %0) {n = 2} {
          %3 = "tf_device.cluster"() ({
            %1 = "tf.Sin"(%0)
            tf_device.return %1
          }) {_replication_info = "a"}
          tf_device.return %3
        }

    A cluster stands where its last op did, and takes its metadata's attributes. What needs its results or follows
    its side effects moves behind it, unless the cluster must also wait for that op; if that op needs its
    results, the pass fails. Ops whose metadata is not in their block stay as they are. Every `tf.Const` loses all
    attributes but its value.

    TensorFlow forms clusters in the order of a hash of their names. Here, interleaved ones keep the order of their
    last ops, unless their results or side effects demand another. A replicated cluster may have any number of
    partitioned outputs, in any place: TensorFlow fails on several, and mixes up the results if one isn't first.
    """

    name = "tf-tpu-cluster-formation"
    anchor = "builtin.module"

    def run(self, ir: Context) -> None:
        ir.expect("clusters/tpu-metadata", "clusters/tpu-members")
        own = in_own_functions(ir)
        found = ints(ir.find("general/ops-named", names=[CONSTANT, INPUT, OUTPUT]), "op")
        is_constant = ir.tables.named(CONSTANT)[found]
        if len(metadata := _metadata(ir, own)):
            _form_clusters(ir, metadata)
        erase_adapters(ir, found[own[found] & ~is_constant])
        steps.strip_attributes(ir, found[is_constant], keep="^value$")


def _metadata(ir: Context, own: Mask) -> pl.DataFrame:
    """The metadata ops that count: those with no others in a block around them."""
    tables, layout = ir.tables, ir.tables.layout
    found = ir.find("clusters/tpu-metadata")
    beside = layout.within(tables.block_ops.of(np.unique(ints(found, "block"))))
    holders = ints(tables.regions, "op")[tables.region_blocks.counts != 1]
    tables.refuse(
        holders[own[holders] & ~beside[holders]],
        "must have one block in each region, to be searched for TPU computations",
    )
    ops = ints(found, "op")
    return found.filter(own[ops] & ~beside[layout.parent[ops]])


def _form_clusters(ir: Context, metadata: pl.DataFrame) -> None:
    check_metadata(ir, metadata)
    members = ir.find("clusters/tpu-members").join(metadata, left_on="metadata", right_on="op", maintain_order="left")
    if len(members := members.filter(ir.tables.attribute_of(ints(members, "op"), TARGET) == '"TPU"')):
        blocks = Blocks(ir, members["block"])
        leader = last_members(blocks.numbers(members, "metadata"))
        inside = ir.tables.layout.within(ints(members, "op"))
        unmark(ir, inside, placed=inside)
        clusters = blocks.gather(members, leader, _order(ir, blocks, leader), _CLUSTER).with_columns(op="holder")
        steps.copy_attributes(ir, clusters.select("op", source="metadata"))
        steps.drop_attributes(ir, clusters["op"], "name", "num_replicas")
        replicate(ir, clusters)
    steps.erase(ir, metadata["op"])


def _order(ir: Context, blocks: Blocks, leader: Ints) -> Edges:
    """What must stay in order: all uses, and as many side effects as can."""
    # The metadata has unknown effects, and is about to go.
    stays = ~ir.tables.named(METADATA)[blocks.ops]
    later, earlier = (ends[stays[blocks.control[0]] & stays[blocks.control[1]]] for ends in blocks.control)
    kept = keepable(leader, blocks.operands(), (later, earlier))
    return np.append(blocks.dependencies[0], later[kept]), np.append(blocks.dependencies[1], earlier[kept])
