"""Replacing an island that wraps a fork, a replicate or a parallel_execute, by one island for each branch.

A frame of branches has the new island (`op`), its number in its fork (`branch`), and the fork's columns.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import ints
from graphstore.passes import Context
from graphstore.syntax.canonical import CONTROL
from graphstore.transforms.executor._graphs import controls, new_islands, sizes, split_islands, wraps_one

LEGACY_HELP = "If false, ops are marked with their branch and get an island each, and the fetch waits for none."
ENQUEUES = tuple(f"tf.EnqueueTPUEmbedding{kind}TensorBatch" for kind in ("Arbitrary", "Ragged", "Sparse"))


def find_forks(ir: Context, name: str) -> Iterator[pl.DataFrame]:
    """Batches of the forks that an island wraps, inner ones first, each numbered in its function as a `group`."""
    forks, layout = ir.find("device/forks", fork=name), ir.tables.layout
    forks = forks.filter(wraps_one(ir, forks["island"]))
    graphs = ints(forks, "graph")
    forks = forks.with_columns(function=ir.anchor_of(graphs))
    forks = forks[np.argsort(layout.post[graphs], kind="stable")]
    yield from ir.innermost_first(forks.with_columns(group=pl.int_range(pl.len()).over("function")))


def islands_from(ir: Context, regions: pl.DataFrame) -> pl.Series:
    """Makes the `region` of each `op` a new island, which stands before its `island` and waits for the same."""
    made = steps.insert(ir, f'%control = "tf_executor.island"() : () -> {CONTROL}', regions.select(anchor="island"))
    islands = made["op"]
    steps.move_regions(ir, regions.select("op", "region", to=islands))
    yields = ir.terminators(islands)
    steps.strip_attributes(ir, yields)
    steps.rename(ir, pl.DataFrame({"op": yields}).with_columns(name=pl.lit("tf_executor.yield")))
    counts = ir.tables.op_uses.counts
    waits = ir.operands(regions["island"]).with_columns(op=np.repeat(islands, counts[ints(regions, "island")]))
    steps.add_results(ir, ir.operands(yields).with_columns(op=np.repeat(islands, counts[yields]), index=0))
    steps.append_operands(ir, waits)
    return islands


def outputs_of(ir: Context, islands: pl.Series) -> pl.DataFrame:
    return ir.results(islands).filter(pl.col("type") != CONTROL)


def replace_forks(ir: Context, branches: pl.DataFrame, outputs: pl.Series, letter: str, legacy: bool) -> None:
    """Erases the forks' islands, whose users get the `outputs`, and wait for all of their branches."""
    forks = branches.unique("island", maintain_order=True)
    branches = branches.with_columns(control=controls(ir, branches["op"]))
    steps.replace_uses(ir, outputs_of(ir, forks["island"]).with_columns(by=outputs))

    awaited = forks.select(anchor="island", value=controls(ir, forks["island"]))
    awaited = awaited.filter(ir.use_counts()[ints(awaited, "value")] > 0)
    sinks = awaited.hstack(new_islands(ir, awaited).rename({"op": "sink", "control": "by"}))
    joined = branches.join(sinks, left_on="island", right_on="anchor", maintain_order="left")
    if not legacy:
        loose = joined.filter(sizes(ir, joined["op"]) > 0, ~wraps_one(ir, joined["op"]))
        ir.tables.refuse(loose["island"], "is waited for, so without legacy-graph-export each branch must wrap one op")
    steps.append_operands(ir, joined.select(op="sink", value="control"))
    steps.replace_uses(ir, sinks)

    if legacy:
        _fetch_unused(ir, branches)
    steps.erase(ir, forks["island"])
    if not legacy:
        _mark_and_split(ir, branches, letter)


def _fetch_unused(ir: Context, branches: pl.DataFrame) -> None:
    """A branch that nothing uses must still run."""
    unused = branches.filter(~np.isin(ints(branches, "op"), ir.producers(ir.tables.uses["value"])))
    steps.append_operands(ir, unused.select(op=ir.terminators(unused["graph"]), value="control"))


def _mark_and_split(ir: Context, branches: pl.DataFrame, letter: str) -> None:
    """The mark, such as `r0:1`, keeps later passes from ordering the branches of one group."""
    bodies = ir.tables.entry_block(ints(branches, "op"))
    counts = ir.tables.block_ops.counts[bodies]
    outer = (pl.col("parallel_ids").str.head(-1) + ",").fill_null('"')
    marks = branches.select(pl.format('{}{}{}:{}"', outer, pl.lit(letter), "group", "branch")).to_series()
    marked = pl.DataFrame(
        {"op": ir.tables.block_ops.of(bodies), "value": marks.gather(np.arange(len(counts)).repeat(counts))}
    )
    steps.set_attributes(ir, marked.with_columns(name=pl.lit("_parallel_execution_ids")))
    split_islands(ir, ints(branches, "op")[counts > 1])
