"""The ops at the two ends of a channel between a device and its host, and the channels' keys."""

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import Ints, ints
from graphstore.passes import Context

_HOST_END = '"$name"() <{$properties}> {_xla_has_host_transfer = true} : () -> ()'


def receive(ir: Context, places: pl.DataFrame, values: pl.DataFrame) -> tuple[Ints, Ints]:
    """Puts at each place an op that receives on the host a value of each `type` with that `place`, a row number.

    A place has its cluster's `key`, `ordinal` and `device_type`. Returns the ops and the values.
    """
    ops = _host_ends(ir, "tf._XlaRecvAtHost", places)
    _address(ir, ops, places)
    return ops, steps.add_results(ir, values.select("type", op=ops[ints(values, "place")]))


def send(ir: Context, places: pl.DataFrame, values: pl.DataFrame) -> Ints:
    """The same for an op that sends each `value` from the host."""
    ops = _host_ends(ir, "tf._XlaSendFromHost", places)
    steps.append_operands(ir, values.select("value", op=ops[ints(values, "place")]))
    _address(ir, ops, places)
    return ops


def _host_ends(ir: Context, name: str, places: pl.DataFrame) -> Ints:
    if not len(places):
        return np.empty(0, np.int32)
    # In a replicate the ordinal is a value, which the second version of the ops takes.
    fixed = pl.col("ordinal").is_null()
    properties = pl.when(fixed).then(pl.lit("device_ordinal = 0 : i64")), "device_type = " + pl.col("device_type")
    places = places.select(
        "anchor",
        "side",
        "origin",
        name=pl.when(fixed).then(pl.lit(name)).otherwise(pl.lit(f"{name}V2")),
        properties=pl.concat_str(*properties, pl.lit('key = ""'), separator=", ", ignore_nulls=True),
    )
    return ints(steps.insert(ir, _HOST_END, places), "op")


def _address(ir: Context, ops: Ints, places: pl.DataFrame) -> None:
    operands = places.select("key", "ordinal", op=ops).unpivot(index="op")
    steps.append_operands(ir, operands.drop_nulls())


def key_of(ends: pl.DataFrame, ops: Ints | pl.Series, name: str, pattern: str | pl.Expr) -> pl.DataFrame:
    """A request that the attribute `name` of the ops be the pattern, with the number of their channel for its `#`.

    `ends` has a row for each op, with its `cluster` and the `turn` that orders that cluster's channels.
    """
    pattern = pl.lit(pattern) if isinstance(pattern, str) else pattern
    return ends.select("cluster", "turn", op=pl.Series(ops, dtype=pl.Int32), name=pl.lit(name), pattern=pattern)


def number_channels(ir: Context, requests: list[pl.DataFrame]) -> list[int]:
    """Sets the keys that `key_of` asked for. Returns the clusters that have any channel."""
    if not requests:
        return []
    keys = pl.concat(requests).sort("cluster", "turn")
    keys = keys.with_columns(channel=pl.struct("cluster", "turn").rle_id())
    number = pl.col("channel") - pl.min("channel").over("cluster")
    parts = pl.col("pattern").str.split_exact("#", 1).struct
    steps.set_attributes(ir, keys.select("op", "name", value=pl.format('"{}{}{}"', parts[0], number, parts[1])))
    return keys["cluster"].unique().to_list()
