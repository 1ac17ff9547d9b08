from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.derived.calls import FUNCTION
from graphstore.facts import Trait, ops_with
from graphstore.ir.arrays import ints
from graphstore.passes import Context, Pass
from graphstore.transforms.general._blocks import FUNCTION_OPS, body_ops

_UNGROUPED = "general/ungrouped-functions"
_TOP_LEVEL = ("func", "glue", "ml_program")


@dataclass(frozen=True)
class GroupByDialect(Pass):
    """Moves each run of ops of one dialect into a function of its own, named after the dialect and a number.

        %a = tf.Neg %x              %b = call @tf1(%x)
        %b = tf.Neg %a        ->    %c = call @mhlo2(%b)
        %c = mhlo.abs %b            func.func @tf1(...) attributes {dialect = "tf"} ...

    Ops of func stay. So do those of glue and ml_program directly in a function, and in a region those of its
    op's dialect.
    """

    name = "tf-group-by-dialect"
    anchor = "builtin.module"

    def run(self, ir: Context) -> None:
        ir.expect(_UNGROUPED, FUNCTION_OPS)
        found = body_ops(ir, ints(ir.find(_UNGROUPED), "op"))
        tables, layout, ops = ir.tables, ir.tables.layout, ints(found, "op")
        holder = tables.ops["name"].gather(layout.parent[ops]).cast(pl.String)
        stays = pl.when(holder == FUNCTION).then(pl.col("dialect").is_in(_TOP_LEVEL))
        found = found.with_columns(
            stays=stays.otherwise(
                (pl.col("dialect") == "func") | (holder.str.split(".").list.first() == pl.col("dialect"))
            ),
            run=pl.struct("block", "dialect").rle_id(),
            module=ir.anchor_of(ops),
            table=layout.nearest(tables.named(*ops_with(Trait.SYMBOL_TABLE)))[ops],
            depth=layout.depth[ops],
            last=layout.last[ops],
        )
        members = found.filter(~pl.col("stays"))
        tables.refuse(
            members["op"].filter(tables.named(*ops_with(Trait.TERMINATOR))[ints(members, "op")]),
            "ends its block, so it can't move into a function of its dialect",
        )

        runs, made = _numbered_runs(found), []
        for depth in np.unique(ints(runs, "depth"))[::-1]:
            batch = runs.filter(depth=depth).with_row_index("group")
            batch = batch.with_columns(block=tables.entry_block(ints(batch, "table")))
            grouped = members.join(batch.select("run", "group"), on="run", maintain_order="left")
            made.append(batch.with_columns(op=steps.outline_ops(ir, grouped, batch.select("name", "block"))["op"]))
        if made:
            functions = pl.concat(made)
            steps.move(ir, functions.select("op", "block", rank="number"))
            steps.set_attributes(ir, functions.select("op", name=pl.lit("dialect"), value=pl.format('"{}"', "dialect")))


def _numbered_runs(found: pl.DataFrame) -> pl.DataFrame:
    """The runs that move, each with its `number` and `name`.

    As in TensorFlow, a run takes the next number once the op after it, with all that this holds, has been passed.
    Each block's first op uses up a number in the same way.
    """
    after = {name: pl.col(name).shift(-1).over("block") for name in ("last", "run")}
    ends = found.with_columns(is_end=after["run"].is_null(), time=after["last"].fill_null(pl.col("last")))
    ends = ends.filter(pl.col("run").is_last_distinct(), ~pl.col("stays"))
    starts = found.filter(pl.col("block").is_first_distinct()).with_columns(is_end=False, time="last", stays=True)
    events = pl.concat([starts, ends]).sort("time", -pl.col("depth"), "is_end")
    numbered = events.with_columns(number=pl.int_range(pl.len()).over("module")).filter(~pl.col("stays"))
    return numbered.with_columns(name=pl.format("{}{}", "dialect", "number"))
