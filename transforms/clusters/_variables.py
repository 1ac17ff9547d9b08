"""The variables that TPU computations are given, and that their results are assigned to."""

import numpy as np
import polars as pl

from graphstore.ir.arrays import NONE, ints
from graphstore.passes import Context


def reads_and_writes(ir: Context) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each `access` that passes a `value` to or from an `op`, with the variable's `handle` and that one's `maker`.

    `index` is the value's place among the op's operands or results. It is `sole` if it has no other use.
    """
    tables, found = ir.tables, ir.find("clusters/variable-accesses").cast({"op": pl.Int32, "access": pl.Int32})
    ops, accesses, writes = ints(found, "op"), ints(found, "access"), found["writes"].to_numpy()
    values = tables.operand(np.where(writes, accesses, ops), ints(found, "index"))
    handles = tables.operand(accesses, 0)
    found = found.with_columns(
        value=values,
        index=np.where(writes, ints(tables.values, "index")[values], found["index"]),
        sole=ir.use_counts()[values] == 1,
        handle=handles,
        maker=ir.producers(handles),
    )
    # FEEDS also leads through islands.
    found = found.filter((ir.producers(values) == np.where(writes, ops, accesses)) & (handles != NONE))
    return found.filter(~pl.col("writes")), found.filter("writes")
