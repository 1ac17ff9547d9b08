"""The lines that label blocks."""

from collections.abc import Mapping

import polars as pl

from graphstore.ir.arrays import Ints, ints
from graphstore.ir.tables import Tables


def label_lines(
    tables: Tables,
    blocks: Ints,
    indents: Ints,
    labels: pl.Series,
    names: pl.Series,
    spellings: Mapping[str, str],
) -> pl.Series:
    """`^label(%name: type, ...):` for each block, with MLIR's comment on which blocks branch to it."""
    if not len(blocks):
        return pl.Series(dtype=pl.String)
    values = tables.block_arguments.of(blocks)
    type_spellings = {text: spelling for text, spelling in spellings.items() if not spelling.startswith("#")}
    argument = pl.concat_str(
        pl.format("{}: {}", "name", pl.col("type").cast(pl.String).replace(type_spellings)),
        pl.col("location").cast(pl.String),
        separator=" ",
        ignore_nulls=True,
    )
    arguments = (
        tables.values[values]
        .with_columns(name=names.gather(values))
        .group_by("block")
        .agg(arguments=argument.str.join(", "))
    )
    sources = ints(tables.ops, "block")[ints(tables.successors, "op")]
    predecessors = (
        tables.successors.with_columns(label=labels.gather(sources), order=ints(tables.blocks, "index")[sources])
        .sort("order")
        .group_by("block")
        .agg(count=pl.len(), predecessors=pl.col("label").fill_null("^bb0").str.join(", "))
    )
    comment = (
        pl.when(pl.col("index") == 0)
        .then(pl.lit(""))
        .when(pl.col("count").is_null())
        .then(pl.lit("  // no predecessors"))
        .when(pl.col("count") == 1)
        .then(pl.format("  // pred: {}", "predecessors"))
        .otherwise(pl.format("  // {} preds: {}", "count", "predecessors"))
    )
    indent = pl.lit("").str.pad_end(pl.col("indent") * 2)
    return (
        tables.blocks[blocks]
        .with_columns(block=pl.Series(blocks, dtype=pl.Int32), label=labels.gather(blocks), indent=indents)
        .join(arguments, on="block", how="left", maintain_order="left")
        .join(predecessors, on="block", how="left", maintain_order="left")
        .select(pl.format("{}{}{}:{}\n", indent, "label", pl.format("({})", "arguments").fill_null(""), comment))
        .to_series()
    )
