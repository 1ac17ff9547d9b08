from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.derived.calls import FUNCTION
from graphstore.derived.symbols import symbols
from graphstore.ir.arrays import NONE, ints
from graphstore.passes import Context, Pass
from graphstore.transforms.general._inlinable import same_arity


@dataclass(frozen=True)
class TpuV1IslandInlining(Pass):
    """Puts back the islands that TF1's TPU bridge has outlined into the module `_tpu_v1_compat_outlined`.

        %a, %0 = island wraps "tf.PartitionedCall"(%x) <{f = @_tpu_v1_compat_outlined::@f}>        %a, %0 = island {
        module @_tpu_v1_compat_outlined {                                                    ->    %1 = "tf.Neg"(%x)
          func.func @f(%y) { %1 = "tf.Neg"(%y) ...                                                 ...

    That module's other functions move to the outer one, unless it has their names already.
    """

    name = "tf-executor-tpu-v1-island-inlining"
    anchor = "builtin.module"

    def run(self, ir: Context) -> None:
        if ir.tables.named("builtin.module").sum() == len(ir.anchors):
            return
        ir.expect("executor/outlined-modules", "executor/outlined-calls")
        modules = ir.find("executor/outlined-modules").filter(pl.col("outer").is_in(ir.anchors)).cast(pl.Int32)
        calls = ir.find("executor/outlined-calls")
        calls = calls.filter(ir.tables.layout.within(ints(modules, "outer"))[ints(calls, "op")])
        if len(calls):
            _inline(ir, calls)

        named = symbols(ir.tables)
        left = named.filter(ir.tables.named(FUNCTION)[ints(named, "op")]).join(modules, left_on="table", right_on="op")
        left = left.join(named.select("name", outer="table"), on=["name", "outer"], how="anti")
        ranks = ir.tables.layout.pre[ints(left, "op")]
        steps.move(ir, left.select("op", block=ir.tables.entry_block(ints(left, "outer")), rank=ranks))
        steps.erase(ir, modules["op"])


def _inline(ir: Context, calls: pl.DataFrame) -> None:
    tables = ir.tables
    tables.refuse(
        calls.filter(pl.col("function").is_null() | ~pl.col("function").is_first_distinct())["op"],
        "must be the only call of an outlined function",
    )
    ops, functions = ints(calls, "op"), ints(calls, "function")
    tables.refuse(ops[tables.entry_block(functions) == NONE], "calls a function without a body")
    tables.refuse(ops[~same_arity(tables, ops, functions)], "must have as many operands and results as its function")
    steps.inline_calls(ir, calls)
