"""Variables that are joined from parts, one for each core."""

import polars as pl

from graphstore.derived.resources import argument_attributes
from graphstore.derived.types import shaped
from graphstore.ir.arrays import distinct, each_distinct, ints, lookup
from graphstore.passes import Context
from graphstore.syntax import canonical
from graphstore.transforms.device._ops import PARTITIONED_INPUT
from graphstore.transforms.tpu import _protos


def with_parts(ir: Context, accesses: pl.DataFrame) -> pl.DataFrame:
    """The accesses whose `maker` joins parts: whether it is `packed`, and lists of each `part` and its `type`."""
    tables = ir.tables
    accesses = accesses.filter(lookup(tables.named(PARTITIONED_INPUT), ints(accesses, "maker"), False))
    parts = ir.operands(accesses["maker"].unique())
    numbers, types = distinct(parts["type"])
    held = pl.Series(map(_held_type, types), dtype=pl.String).gather(numbers)
    joins = parts.select(maker="op", part="value", type=held).group_by("maker").all()
    joins = joins.with_columns(packed=tables.attribute_of(ints(joins, "maker"), "is_packed", '""') == "true")
    return accesses.join(joins.filter(~pl.col("type").list.contains("")), on="maker").sort("turn", "index")


def _held_type(handle: str) -> str:
    """Empty unless the resource's type names just one."""
    held = canonical.elements((shaped(handle).dtype or "").removeprefix("!tf_type.resource"))
    return held[0] if len(held) == 1 else ""


def check_copies(ir: Context, joins: pl.DataFrame) -> None:
    """Raises unless each part of each `op` is a whole copy of its variable, on a device of its own."""
    if not len(joins):
        return
    tables, complaint = ir.tables, "joins a variable that is also read outside the TPU computation, so "
    shardings = tables.attribute_of(ints(joins, "op"), "_XlaSharding", '""')
    ir.tables.refuse(
        joins.filter(~each_distinct(shardings, _is_replicated)), complaint + "its sharding must be replicated"
    )
    on_composite = pl.col("text").str.contains('^".*COMPOSITE')
    makers = tables.attribute("device").with_columns(text=pl.col("value").cast(pl.String)).filter(on_composite)["op"]
    handles = pl.concat(
        [ir.results(makers)["value"], argument_attributes(tables, "tf.device").filter(on_composite)["value"]]
    )
    packed = joins.explode("part").filter(pl.col("packed") | pl.col("part").is_in(handles.implode()))
    ir.tables.refuse(packed, complaint + "must not be packed, or on a composite device")


def _is_replicated(literal: str) -> bool:
    """Replicated is the first type of sharding, and the default."""
    if literal == '""':
        return True
    sharding = _protos.parsed("OpSharding", canonical.string_bytes(literal))
    return sharding is None or sharding.type == 0
