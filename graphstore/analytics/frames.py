"""Amounts as columns, with null for what is unknown."""

import numpy as np
import polars as pl

from graphstore.analytics.skeleton import Amounts


def whole(amounts: Amounts) -> pl.Series:
    """Integers, unless one is too large for that."""
    column = pl.Series(amounts, dtype=pl.Float64, nan_to_null=True)
    return column if (np.abs(amounts) >= 2.0**63).any() else column.cast(pl.Int64)
