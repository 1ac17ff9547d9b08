from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.derived.calls import FUNCTION
from graphstore.ir.arrays import NONE, Ints, Mask, full, ints, inverse, lookup, mask_of, where
from graphstore.kernels.reachability import reachable
from graphstore.kernels.tpu_clusters import Side, claim_adapters, merge_clusters, release
from graphstore.passes import Context, Pass
from graphstore.transforms.executor._graphs import (
    ISLAND,
    absorb,
    contents,
    first_ops,
    module_functions,
    new_holders,
    wraps_one,
)

_IDENTITY, _TPU_CALL = "tf.Identity", "tf.TPUPartitionedCall"
_INPUTS = (_IDENTITY, "tf.TPUPartitionedInput", "tf.TPUReplicatedInput")
_OUTPUTS = (_IDENTITY, "tf.TPUPartitionedOutput", "tf.TPUReplicatedOutput")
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
        ir.expect("executor/graph-nodes", "executor/tpu-cluster-ops")
        functions, marked = module_functions(ir), _marked_ops(ir)
        uses = ir.find("executor/function-users") if len(marked) or ir.has(_TPU_CALL) else None
        skipped = functions[_called_on_tpu(ir, uses)[functions]] if uses is not None else functions[:0]
        nodes = ir.find("executor/graph-nodes")
        nodes = nodes.filter(ir.tables.layout.within(np.setdiff1d(functions, skipped))[ints(nodes, "op")])

        islands = [ints(nodes.filter("is_island"), "op")]
        if uses is not None and len(marked):
            callers = _callers(ir, marked, uses)
            for graphs in ir.innermost_first(nodes.filter("is_fetch").select(op="graph")):
                batch = nodes.filter(pl.col("graph").is_in(graphs["op"].implode()), ~pl.col("is_fetch"))
                islands.append(_Graphs(ir, batch, marked).merge(callers))
        _erase_identities(ir, np.concatenate(islands), ints(marked.drop_nulls(), "op"))
        if len(skipped):
            steps.set_attributes(ir, pl.DataFrame({"op": skipped, "name": "_skip_island_outlining", "value": "true"}))


def _marked_ops(ir: Context) -> pl.DataFrame:
    if ir.tables.attributes["name"].is_in(_MARKS).any():
        return ir.find("executor/tpu-cluster-ops")
    return pl.DataFrame(schema={"op": pl.Int64})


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


class _Graphs:
    """Some graphs' nodes, numbered in order. A cluster has another number in each graph."""

    def __init__(self, ir: Context, nodes: pl.DataFrame, marked: pl.DataFrame) -> None:
        self._ir, self._ops = ir, ints(nodes, "op")
        islands = where(nodes["is_island"].to_numpy())
        single = islands[wraps_one(ir, self._ops[islands])]
        self._wrapped = full(len(nodes))
        self._wrapped[single] = first_ops(ir, self._ops[single])
        nodes = nodes.select("graph", op=self._wrapped.astype(np.int64)).with_row_index("node")
        self._nodes = nodes.join(marked, on="op", how="left", maintain_order="left").with_columns(
            number=pl.when(pl.col("cluster").is_not_null()).then(pl.col("node").min().over("graph", "cluster"))
        )
        self._cluster = self._nodes["number"].cast(pl.Int32).fill_null(NONE).to_numpy()

    def merge(self, callers: pl.DataFrame) -> Ints:
        """Returns the new islands."""
        ir, ops, tables = self._ir, self._ops, self._ir.tables
        node = inverse(ops, len(tables.ops))
        users, producers = node[tables.use_holder], lookup(node, ints(tables.values, "op")[ints(tables.uses, "value")])
        inside, using = (users != NONE) & (producers != NONE), ints(tables.uses, "op")
        users, producers, using = users[inside], producers[inside], using[inside]
        own = using == ops[users]
        direct = (using == self._wrapped[users]) & (self._wrapped[producers] != NONE)
        used = mask_of(ints(tables.uses, "value"), len(tables.values))
        claimant = self._claims(users[direct], producers[direct], lookup(used, tables.op_results.nth(ops, 0), False))

        numbers = self._nodes.select("graph", "cluster", "number").drop_nulls().unique()
        callers = callers.join(self._nodes.select("op", "graph", "node"), on="op").join(
            numbers, on=["graph", "cluster"]
        )
        joining = ints(callers, "number"), ints(callers, "node")
        plan = merge_clusters(
            self._cluster, claimant, joining, (users[~own], producers[~own]), (users[own], producers[own])
        )
        if plan.cyclic != NONE:
            raise tables.error(
                self._wrapped[plan.cyclic], "is in a TPU cluster that needs its own results, through other ops"
            )
        if not len(plan.members):
            return plan.members

        members = new_holders(ir, pl.DataFrame({"op": ops[plan.members], "anchor": ops[plan.roots]}))
        roots = members.filter(pl.col("op") == pl.col("anchor")).cast(pl.Int32)
        waits = ir.operands(roots["op"]).join(roots, on="op", maintain_order="left")
        steps.append_operands(ir, waits.filter(pl.col("value") != pl.col("control")).select("value", op="holder"))
        absorb(ir, members)
        left = pl.Series(ops[plan.order]).replace(roots["op"], roots["holder"])
        steps.move(ir, pl.DataFrame({"op": left, "anchor": ir.terminators(ints(self._nodes, "graph")[plan.order])}))
        return ints(roots, "holder")

    def _claims(self, users: Ints, producers: Ints, used: Mask) -> Ints:
        """By node: the cluster whose inputs or outputs it carries. An identity must serve no other."""
        inputs, outputs, identities = (
            lookup(self._ir.tables.named(*names), self._wrapped, False) for names in (_INPUTS, _OUTPUTS, (_IDENTITY,))
        )
        free = ~self._nodes["replicated"].fill_null(False).to_numpy()
        sides = Side(users, producers, inputs), Side(producers, users, outputs)
        claimant, shared = claim_adapters(self._cluster, free, sides)
        if shared != NONE:
            raise self._ir.tables.error(self._wrapped[shared], "carries the inputs or outputs of two TPU clusters")
        claimant = release(np.where(identities & ~used, NONE, claimant), self._cluster, identities, producers, users)
        return release(claimant, self._cluster, identities, users, producers)


def _erase_identities(ir: Context, islands: Ints, clustered: Ints) -> None:
    tables, islands = ir.tables, islands[ir.tables.layout.live[islands]]
    ops = ints(contents(ir, islands[~wraps_one(ir, islands)]), "op")
    ops = np.setdiff1d(ops[tables.named(_IDENTITY)[ops]], clustered)
    steps.replace_uses(ir, pl.DataFrame({"value": tables.op_results.nth(ops, 0), "by": tables.operand(ops, 0)}))
    steps.erase(ir, ops)
