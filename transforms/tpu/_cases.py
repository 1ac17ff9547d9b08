"""Working out in Python what follows from an op's attributes: once for each distinct case, not for each op."""

from collections.abc import Callable
from typing import TypeVar

import polars as pl

from graphstore.derived.attributes import decode
from graphstore.ir.arrays import Ints, arange, firsts, intern, ints
from graphstore.ir.tables import Tables
from graphstore.syntax import canonical

T = TypeVar("T")


class UnfitError(Exception):
    """Its text continues a sentence that starts with the name of the op at fault."""


def distinct_cases(
    tables: Tables, rows: pl.DataFrame, function: Callable[..., T], *columns: str
) -> tuple[list[T], Ints]:
    """`function` of these columns' cells, with tuples for lists, for each distinct case; and each row's case.

    An `UnfitError` becomes an error at the row's `op`.
    """
    leaders = rows.select(*columns, row=arange(len(rows))).select(pl.first("row").over(columns))
    cases, results = intern(ints(leaders, "row")), []
    for op, *cells in rows.select("op", *columns)[firsts(cases)].iter_rows():
        try:
            results.append(function(*(tuple(cell) if isinstance(cell, list) else cell for cell in cells)))
        except UnfitError as unfit:
            raise tables.error(op, str(unfit)) from None
    return results, cases


def each_case(tables: Tables, rows: pl.DataFrame, function: Callable[..., object], *columns: str) -> pl.Series:
    """The same as a column, with each row's result."""
    results, cases = distinct_cases(tables, rows, function, *columns)
    return pl.Series(results, dtype=None if results else pl.String).gather(cases)


def with_attributes(tables: Tables, rows: pl.DataFrame, *names: str, of: str = "op") -> pl.DataFrame:
    """The rows, with a column for each of these attributes of the op in the column `of`."""
    return rows.with_columns(tables.attribute_of(rows[of].to_numpy(), name).alias(name) for name in names)


def with_lists(rows: pl.DataFrame, parts: pl.DataFrame, **columns: str) -> pl.DataFrame:
    """The rows, with a list of the cells that each `op` has in a column of `parts`."""
    lists = rows.join(parts.group_by("op").agg(**columns), on="op", how="left", maintain_order="left")
    return lists.with_columns(pl.col(*columns).fill_null([]))


def string_in(attribute: str | None) -> bytes | None:
    """None unless it is a string. Likewise the next two."""
    return canonical.string_bytes(attribute[: attribute.rindex('"') + 1]) if attribute and attribute[0] == '"' else None


def integer_in(attribute: str | None) -> int | None:
    return None if attribute is None or attribute.startswith("dense") else decode(attribute).integer


def items_in(attribute: str | None) -> list[str] | None:
    return canonical.elements(attribute) if attribute and attribute[0] == "[" else None


def required(value: T | None, name: str, kind: str) -> T:
    if value is None:
        raise UnfitError(f"needs {kind} as its attribute {name}")
    return value
