"""64-bit hashes of columns, which are equal for equal content within one process."""

import numpy as np
import polars as pl

from graphstore.ir.arrays import Ints


def mixed(*columns: Ints) -> Ints:
    """A hash of each row."""
    digest = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        digest = pl.Series(digest * 31 + column).hash().reinterpret(signed=True).to_numpy()
    return digest


def summed(owner: Ints, digests: Ints, count: int) -> Ints:
    """For each owner, a hash of its rows in any order."""
    sums = np.zeros(count, dtype=np.int64)
    np.add.at(sums, owner, digests)
    return sums


def of_texts(texts: pl.Series | list[str]) -> Ints:
    return pl.Series(texts, dtype=pl.String).fill_null("").hash().reinterpret(signed=True).to_numpy()
