"""The uses that ops make, with those of the ops nested in them."""

import numpy as np
import polars as pl

from graphstore.ir.arrays import NONE, Ints, ints, mask_of, pair, where
from graphstore.ir.tables import Tables


def uses_within(tables: Tables, ops: Ints) -> pl.DataFrame:
    """Each `use` of a `value` by a `user` that is an `op`, or is in one. As in MLIR, nested users come first."""
    layout, users = tables.layout, ints(tables.uses, "op")
    holders = layout.nearest(mask_of(ops, len(tables.ops)))[users]
    uses = where(holders != NONE)
    uses = uses[np.argsort(pair(tables.layout.post[users[uses]], ints(tables.uses, "index")[uses]))]
    columns = {"op": holders[uses], "user": users[uses], "use": uses, "value": ints(tables.uses, "value")[uses]}
    return pl.DataFrame(columns).cast(pl.Int32)


def refuse_use(tables: Tables, uses: pl.DataFrame, complaint: str) -> None:
    """Raises at the first `op`, if there is one. The complaint names its `{value}`."""
    for op, value in uses.select("op", "value").head(1).rows():
        name = tables.values.item(value, "name") or f"a {tables.values.item(value, 'type')}"
        raise tables.error(op, complaint.format(value=name))
