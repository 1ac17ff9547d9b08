from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import ints
from graphstore.passes import Context, Pass
from graphstore.syntax import canonical
from graphstore.transforms.saved_model import _main

# Variables are restored before anything else is set up, and bound inputs must be the last arguments.
_KINDS = ("restore_op", "init_op")
_NO_OP = '%control = tf_executor.island wraps "tf.NoOp"() : () -> ()'


@dataclass(frozen=True)
class MergeInitializerFunctionOpsToMain(Pass):
    """Moves the graphs of a SavedModel's initializers into that of its main function, which fetches a NoOp after each.

        session_initializer {initializers = [@init]}        session_initializer {initializers = []}
        func.func @init() {                                 func.func @main(%x) {
          %c = island wraps "tf.InitializeTableV2"(...)       ...
          fetch %c                                      ->    %c = island wraps "tf.InitializeTableV2"(...)
        func.func @main(%x) {                                 %d = island(%c) wraps "tf.NoOp"() loc("init_op_init")
          ... fetch %y                                        fetch %y, %d

    The main function is the public `@main`, or else `@serving_default`. It gains the arguments that an initializer
    uses. Each initializer needs a `tf_saved_model.initializer_type`, and may fetch only control tokens. One that
    fetches nothing stays, and ends the pass for its module.
    """

    name = "quant-merge-initializer-function-ops-to-main"
    anchor = "builtin.module"

    def run(self, ir: Context) -> None:
        candidates = _main.functions_named(ir, "main", "serving_default").filter("is_public").sort("name")
        mains = _main.main_functions(ir, candidates, "public function @main or @serving_default").drop_nulls()
        found = _main.with_graphs(ir, ir.find("saved_model/initializers"))
        found = found.join(mains, on="module", maintain_order="left")
        _check(ir, found)
        for kind in _KINDS:
            initializers = found.filter(kind=kind).unique("module", keep="last", maintain_order=True)
            merged = _merge(ir, initializers.drop_nulls("graph"))
            found = found.join(initializers.filter(~pl.col("op").is_in(merged)), on="module", how="anti")
            steps.erase(ir, np.array(merged, dtype=np.int32))
        steps.set_attributes(ir, found.select(op="session", name=pl.lit("initializers"), value=pl.lit("[]")))


def _check(ir: Context, initializers: pl.DataFrame) -> None:
    fetched = ir.operands(ir.terminators(initializers["graph"].drop_nulls()))
    data = fetched.filter(pl.col("type") != canonical.CONTROL)
    ir.tables.refuse(data, "of an initializer may have only control tokens, but has a {type}")
    ir.tables.refuse(
        initializers.filter(kind="")["op"], "is an initializer, so it needs a tf_saved_model.initializer_type"
    )


def _merge(ir: Context, initializers: pl.DataFrame) -> list[int]:
    """Returns the functions that fetch something, which are then no longer needed."""
    if not len(initializers):
        return []
    arguments = _used_arguments(ir, initializers)
    fetched = _main.copy_nodes(ir, initializers, arguments.select("value", by=_main.add_inputs(ir, arguments)))
    merged = initializers.join(fetched, on="graph", how="semi").with_columns(node=pl.format("{}_{}", "kind", "name"))
    if len(merged):
        _main.fetch_after(ir, merged, fetched, _NO_OP)
    return merged["op"].to_list()


def _used_arguments(ir: Context, initializers: pl.DataFrame) -> pl.DataFrame:
    tables = ir.tables
    values = tables.block_arguments.of(tables.entry_block(ints(initializers, "op")))
    values = values[np.isin(values, ints(tables.uses, "value"))]
    arguments = tables.values.select("index", "type", "location")[values]
    arguments = arguments.with_columns(value=values, op=tables.value_owner[values])
    lists = tables.attribute("arg_attrs").filter(pl.col("op").is_in(initializers["op"].implode()))
    dictionaries = {op: canonical.elements(text) for op, text in lists.rows()}
    own = [
        dictionaries[op][index] if op in dictionaries else "{}" for op, index in arguments.select("op", "index").rows()
    ]
    arguments = arguments.with_columns(attributes=pl.Series(own, dtype=pl.String))
    arguments = arguments.join(initializers.select("op", "main", "kind"), on="op", maintain_order="left")
    return arguments.with_columns(input=pl.format("{}_{}:0", "kind", "index"))
