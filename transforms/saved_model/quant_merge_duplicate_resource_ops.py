from dataclasses import dataclass

import polars as pl

from graphstore.ir.arrays import ints
from graphstore.passes import Context, Pass
from graphstore.transforms.executor._graphs import ISLAND
from graphstore.transforms.general._merging import merge

_RESOURCES = ("tf.VarHandleOp", "tf.HashTable", "tf.HashTableV2", "tf.MutableHashTableV2")
_GRAPHS, _SHARED = "forms/graph-functions", "saved_model/shared-resources"


@dataclass(frozen=True)
class MergeDuplicateResourceOps(Pass):
    """Keeps the first of a graph's variables or hash tables that have one shared name, each in an island of its own.

        %a, %c = island wraps "tf.VarHandleOp"() <{shared_name = "w"}>      %a, %c = island wraps "tf.VarHandleOp"() ...
        %b, %d = island wraps "tf.VarHandleOp"() <{shared_name = "w"}>  ->
        %v, %e = island wraps "tf.ReadVariableOp"(%b)                       ... wraps "tf.ReadVariableOp"(%a)

    It fails if two of one name differ in their op or their type. As in TensorFlow, their containers aren't compared.
    """

    name = "quant-merge-duplicate-resource-ops"
    anchor = "func.func"
    triggers = _RESOURCES

    def run(self, ir: Context) -> None:
        ir.expect(_GRAPHS, _SHARED)
        graphs = ints(ir.find(_GRAPHS).filter(pl.col("op").is_in(ir.anchors)), "graph")
        tables, found = ir.tables, ir.find(_SHARED, names=list(_RESOURCES))
        layout, islands = tables.layout, ints(found, "island")
        is_alone = tables.named(ISLAND)[islands] & (layout.last[islands] == layout.pre[islands] + 2)
        found = found.with_columns(graph=layout.parent[islands], outputs=tables.op_results.counts[islands])
        found = found.filter(is_alone, pl.col("graph").is_in(graphs))
        handles = ir.results(found["op"]).filter(index=0).select("type", op=pl.col("op").cast(pl.Int64))
        found = found.join(handles, on="op", maintain_order="left")

        def first(column: str) -> pl.Expr:
            return pl.col(column).first().over("graph", "shared_name")

        unlike = pl.any_horizontal(pl.col(column) != first(column) for column in ("kind", "type", "outputs"))
        complaint = "has the shared name {shared_name} of an earlier resource of another kind or type"
        tables.refuse(found.filter(unlike), complaint)
        merge(ir, found.select(op="island", leader=first("island")).filter(pl.col("op") != pl.col("leader")))
