from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.derived.resources import argument_attributes
from graphstore.ir.arrays import NONE, ints
from graphstore.passes import Context, Pass
from graphstore.transforms.saved_model import _main

_SAVE, _PREFIX, _INDEX_PATH = "tf_quant__save", "__tf_file_prefix", "tf_saved_model.index_path"
_IDENTITY = '%saved, %control = tf_executor.island wraps "tf.Identity"(%prefix) : ($prefix) -> $prefix'


@dataclass(frozen=True)
class MergeSaveFunctionOpsToMain(Pass):
    """Moves the graph of `@tf_quant__save` into that of `@main`, where fetching `tf_quant__save_op` runs it.

        func.func @tf_quant__save(%prefix) {             func.func @main(%x, %prefix) {
          %c = island wraps "tf.SaveV2"(%prefix, ...)      ...
          fetch %c                                   ->    %c = island wraps "tf.SaveV2"(%prefix, ...)
        func.func @main(%x) {                              %p, %d = island(%c) wraps "tf.Identity"(%prefix)
          ... fetch %y                                     fetch %y, %d

    The prefix is the argument whose index path is `__tf_file_prefix`, which `@main` gains if it has none. If either
    function isn't one graph, the save function is only erased. The pass fails on a module without `@main`.
    """

    name = "quant-merge-save-function-ops-to-main"
    anchor = "builtin.module"

    def run(self, ir: Context) -> None:
        functions = _main.functions_named(ir, "main", _SAVE)
        mains = _main.main_functions(ir, functions.filter(name="main"), "function @main")
        saves = functions.filter(name=_SAVE).join(mains, on="module", maintain_order="left")
        if len(merges := saves.drop_nulls(["graph", "main_graph"])):
            tables = ir.tables
            own_prefixes = tables.block_arguments.nth(tables.entry_block(ints(merges, "op")), 0)
            fetches_nothing = tables.op_uses.counts[ir.terminators(merges["graph"])] == 0
            tables.refuse(
                merges["op"].filter((own_prefixes == NONE) | fetches_nothing),
                "must take the file prefix, and fetch the control token of the save",
            )
            merges = _with_prefixes(ir, merges).with_columns(node=pl.lit("tf_quant__save_op"))
            fetched = _main.copy_nodes(ir, merges, merges.select(value=own_prefixes, by="prefix"))
            _main.fetch_after(ir, merges, fetched.filter(index=0), _IDENTITY)
        steps.erase(ir, saves["op"])


def _with_prefixes(ir: Context, merges: pl.DataFrame) -> pl.DataFrame:
    paths = argument_attributes(ir.tables, _INDEX_PATH).filter(pl.col("text").str.starts_with(f'["{_PREFIX}"'))
    present = paths.select(main=ir.tables.value_owner[ints(paths, "value")], prefix="value").unique(
        "main", keep="first"
    )
    lacking = merges.join(present, on="main", how="anti").select(
        "main",
        type=pl.lit("tensor<!tf_type.string>"),
        location=pl.lit(_main.name_location(_PREFIX)),
        attributes=pl.lit(f'{{{_INDEX_PATH} = ["{_PREFIX}"]}}'),
        input=pl.lit(f"{_PREFIX}:0"),
    )
    added = lacking.select("main", prefix=_main.add_inputs(ir, lacking))
    return merges.join(pl.concat([present, added], how="vertical_relaxed"), on="main", maintain_order="left")
