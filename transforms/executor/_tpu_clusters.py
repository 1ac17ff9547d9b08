"""Merges the islands of each TPU cluster in a TF1 graph."""

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import NONE, Ints, Mask, full, ints, inverse, lookup, mask_of, where
from graphstore.kernels.tpu_clusters import Side, claim_adapters, merge_clusters, release
from graphstore.passes import Context
from graphstore.transforms.executor._graphs import absorb, first_ops, new_holders, wraps_one

IDENTITY = "tf.Identity"
_INPUTS = (IDENTITY, "tf.TPUPartitionedInput", "tf.TPUReplicatedInput")
_OUTPUTS = (IDENTITY, "tf.TPUPartitionedOutput", "tf.TPUReplicatedOutput")


class ClusteredGraphs:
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
            lookup(self._ir.tables.named(*names), self._wrapped, False) for names in (_INPUTS, _OUTPUTS, (IDENTITY,))
        )
        free = ~self._nodes["replicated"].fill_null(False).to_numpy()
        sides = Side(users, producers, inputs), Side(producers, users, outputs)
        claimant, shared = claim_adapters(self._cluster, free, sides)
        if shared != NONE:
            raise self._ir.tables.error(self._wrapped[shared], "carries the inputs or outputs of two TPU clusters")
        claimant = release(np.where(identities & ~used, NONE, claimant), self._cluster, identities, producers, users)
        return release(claimant, self._cluster, identities, users, producers)
