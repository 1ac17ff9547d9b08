from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import Mask, ints
from graphstore.kernels.clustering import keepable, last_members
from graphstore.passes import Context, Pass
from graphstore.transforms.clusters._gathering import Blocks
from graphstore.transforms.clusters._replication import INPUT, OUTPUT, erase_adapters, replicate
from graphstore.transforms.clusters._scope import PLACED, in_own_functions, unmark

_METADATA, _CONSTANT = "tf.TPUReplicateMetadata", "tf.Const"
_CLUSTER = '"tf_device.cluster"() ({ "tf_device.return"() : () -> () }) : () -> ()'
_COMPUTATION, _TARGET = pl.col("computation"), pl.col("target")
_IS_NAMED = _COMPUTATION.str.starts_with('"') & (_COMPUTATION != '""')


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
        if not ir.has(_METADATA):
            ir.narrow(_CONSTANT, INPUT, OUTPUT)
        ir.expect("clusters/tpu-metadata", "clusters/tpu-candidates", PLACED)
        own = in_own_functions(ir)
        constants, adapters = (
            ints(ir.find("general/ops-named", names=names), "op") for names in ([_CONSTANT], [INPUT, OUTPUT])
        )
        if len(metadata := _metadata(ir, own)):
            _form_clusters(ir, metadata)
        erase_adapters(ir, adapters[own[adapters]])
        steps.strip_attributes(ir, constants, keep="^value$")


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


def _members(ir: Context, metadata: pl.DataFrame) -> pl.DataFrame:
    """The ops to compile for a TPU, each with its `metadata` op and that one's columns."""
    unnamed = "needs the name of its computation, as the string _replication_info"
    ir.tables.refuse(metadata.filter(~_IS_NAMED), unnamed)
    repeated = metadata.filter(~pl.struct("block", "computation").is_first_distinct())
    ir.tables.refuse(repeated, "describes the computation {computation} a second time")
    ir.tables.refuse(metadata.filter(pl.col("replicas").is_null()), "needs the attribute num_replicas")

    marked = ir.find("clusters/tpu-candidates").join(metadata, on="block", how="semi", maintain_order="left")
    ir.tables.refuse(marked.filter(~_IS_NAMED), unnamed)
    unknown = marked.filter(~_TARGET.is_in(['""', '"CPU"', '"GPU"', '"TPU"']))
    ir.tables.refuse(
        unknown, 'has a _replication_info, so needs an _xla_compile_device_type: "TPU", "GPU", "CPU" or ""'
    )
    targeted = marked.filter(_TARGET != '""').with_columns(other=_TARGET.first().over("block"))
    ir.tables.refuse(
        targeted.filter(pl.col("other") != _TARGET), "is compiled for {target}, but an op before it for {other}"
    )
    described = metadata.rename({"op": "metadata"})
    return targeted.filter(_TARGET == '"TPU"').join(described, on=["block", "computation"], maintain_order="left")


def _form_clusters(ir: Context, metadata: pl.DataFrame) -> None:
    if len(members := _members(ir, metadata)):
        placed, blocks = ir.query(PLACED), Blocks(ir, members["block"])
        leader = last_members(blocks.numbers(members, "metadata"))
        # The metadata has unknown effects, and is about to go.
        stays = ~ir.tables.named(_METADATA)[blocks.ops]
        users, earlier = (ends[stays[blocks.control[0]] & stays[blocks.control[1]]] for ends in blocks.control)
        kept = keepable(leader, blocks.operands(), (users, earlier))
        edges = np.append(blocks.dependencies[0], users[kept]), np.append(blocks.dependencies[1], earlier[kept])

        unmark(ir, ir.tables.layout.within(ints(members, "op")), placed)
        clusters = blocks.gather(members, leader, edges, _CLUSTER).with_columns(op="holder")
        steps.copy_attributes(ir, clusters.select("op", source="metadata"))
        dropped = pl.DataFrame({"name": ["name", "num_replicas"]})
        steps.remove_attributes(ir, clusters.select("op").join(dropped, how="cross"))
        replicate(ir, clusters)
    steps.erase(ir, metadata["op"])
