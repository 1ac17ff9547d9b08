from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.derived.calls import FUNCTION
from graphstore.ir.arrays import NONE, Ints, Mask, ints, lookup
from graphstore.kernels.reachability import reachable
from graphstore.passes import Context, Pass
from graphstore.transforms.executor._graphs import ISLAND, contents, inner_graphs_first, module_functions, wraps_one
from graphstore.transforms.executor._tpu_clusters import IDENTITY, ClusteredGraphs

_TPU_CALL = "tf.TPUPartitionedCall"
_MARKS = ("_tpu_compilation_status", "_xla_compile_device_type")


@dataclass(frozen=True)
class TpuV1IslandCoarsening(Pass):
    """Merges the islands of each TPU cluster, with those that carry its inputs and outputs.

        %a, %0 = island wraps "tf.TPUReplicatedInput"(%x)         %b, %0 = island {
        %n, %1 = island wraps "tf.Abs"(%x)                          %1 = "tf.TPUReplicatedInput"(%x)
        %b, %2 = island wraps "tf.Neg"(%a) {                  ->    %2 = "tf.Neg"(%1) {...}
          _xla_compile_device_type = "TPU",                         yield %2
          _replication_info = "cluster"}                          }

    Identities outside any cluster are then erased from islands of several ops. Functions that a
    TPUPartitionedCall reaches are only marked `_skip_island_outlining`. It fails if a cluster would depend on
    itself, or shares an input or an output op with another.
    """

    name = "tf-executor-tpu-v1-island-coarsening"
    anchor = "builtin.module"
    triggers = (ISLAND, _TPU_CALL)

    def run(self, ir: Context) -> None:
        ir.expect("executor/graph-nodes", "executor/tpu-marks")
        functions, marked = module_functions(ir), _marked_ops(ir)
        uses = ir.find("general/function-uses") if len(marked) or ir.has(_TPU_CALL) else None
        skipped = functions[_called_on_tpu(ir, uses)[functions]] if uses is not None else functions[:0]
        nodes = ir.find("executor/graph-nodes")
        nodes = nodes.filter(ir.tables.layout.within(np.setdiff1d(functions, skipped))[ints(nodes, "op")])

        islands = [ints(nodes.filter("is_island"), "op")]
        if uses is not None and len(marked):
            callers = _callers(ir, marked, uses)
            for batch in inner_graphs_first(ir, nodes):
                islands.append(ClusteredGraphs(ir, batch.filter(is_fetch=False), marked).merge(callers))
        _erase_identities(ir, np.concatenate(islands), ints(marked.drop_nulls(), "op"))
        if len(skipped):
            steps.set_attributes(ir, pl.DataFrame({"op": skipped, "name": "_skip_island_outlining", "value": "true"}))


def _marked_ops(ir: Context) -> pl.DataFrame:
    """Each marked `op`, its TPU `cluster` or null, and whether it is `replicated`."""
    if not ir.tables.attributes["name"].is_in(_MARKS).any():
        return pl.DataFrame(schema={"op": pl.Int64})
    marks = ir.find("executor/tpu-marks").pivot("mark", ["status", "tpu", "replication"], index="op", values="text")
    on_tpu = pl.when(pl.col("tpu").is_not_null()).then(pl.col("replication").fill_null("__no_replication_cluster"))
    return marks.select("op", cluster=pl.coalesce("status", on_tpu), replicated=pl.col("replication").is_not_null())


def _enclosing(ir: Context, ops: pl.Series) -> Ints:
    return lookup(ir.tables.layout.nearest(ir.tables.named(FUNCTION)), ops.to_numpy())


def _called_on_tpu(ir: Context, uses: pl.DataFrame) -> Mask:
    callers, callees = _enclosing(ir, uses["op"]), ints(uses, "function")
    roots = callees[ir.tables.named(_TPU_CALL)[ints(uses, "op")]]
    return reachable(len(ir.tables.ops), callers[callers != NONE], callees[callers != NONE], roots)


def _callers(ir: Context, marked: pl.DataFrame, uses: pl.DataFrame) -> pl.DataFrame:
    """Each `op` of no cluster that names a function with ops of a `cluster`, in an attribute of its own."""
    marked = marked.drop_nulls()
    holders = marked.select("cluster", function=_enclosing(ir, marked["op"])).unique().cast({"function": pl.Int64})
    attributes = ir.tables.attributes.filter(pl.col("value").cat.starts_with("@"))
    direct = uses.filter(pl.col("op").is_in(attributes["op"].cast(pl.Int64).implode()))
    return direct.join(marked, on="op", how="anti").join(holders, on="function")


def _erase_identities(ir: Context, islands: Ints, clustered: Ints) -> None:
    tables, islands = ir.tables, islands[ir.tables.layout.live[islands]]
    ops = ints(contents(ir, islands[~wraps_one(ir, islands)]), "op")
    ops = np.setdiff1d(ops[tables.named(IDENTITY)[ops]], clustered)
    steps.replace_uses(ir, pl.DataFrame({"value": tables.op_results.nth(ops, 0), "by": tables.operand(ops, 0)}))
    steps.erase(ir, ops)
