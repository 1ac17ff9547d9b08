"""What extracting outside compilation can't do."""

import polars as pl

from graphstore.ir.arrays import Ints, ints, lookup, where
from graphstore.passes import Context
from graphstore.transforms.device._ops import CLUSTER
from graphstore.transforms.outside._marks import MAP_MARK
from graphstore.transforms.outside._twins import IF, WHILE
from graphstore.transforms.outside._types import xla_values
from graphstore.transforms.outside._uses import refuse_use


def mapped_modules(ir: Context, marks: pl.DataFrame) -> Ints:
    """The modules whose marked ops are mapped over cores. Raises unless the marks of each fit together."""
    tables, layout, proper = ir.tables, ir.tables.layout, ints(marks.filter("is_string"), "op")
    tables.refuse(
        proper[lookup(layout.within(proper), layout.parent[proper], False)],
        "is marked for outside compilation, but so is an op around it",
    )

    can_give = tables.named(CLUSTER, IF, WHILE) & layout.within(where(tables.named(CLUSTER)))
    marks = marks.filter(lookup(can_give, layout.parent[ints(marks, "op")], False))
    ops, is_mapped = ints(marks, "op"), pl.col("mapped").is_not_null()
    marks = marks.with_columns(module=ir.anchor_of(ops), mapped=tables.attribute_of(ops, MAP_MARK))
    tables.refuse(
        marks.filter(is_mapped != is_mapped.first().over("module"))["op"],
        f"differs from an earlier marked op in {MAP_MARK}, which all or none must have",
    )
    tables.refuse(
        marks.filter(is_mapped, ~tables.named(CLUSTER)[layout.parent[ops]])["op"],
        "is mapped over cores, which is not possible in a branch or a loop",
    )
    return ints(marks.filter(is_mapped), "module")


def check_crossings(ir: Context) -> None:
    """Raises at a use that the moves have cut off from its value."""
    tables = ir.tables
    users, values = ints(tables.uses, "op"), ints(tables.uses, "value")
    homes = tables.block_owner[tables.value_block[values]]
    cut_off = tables.uses.filter(~tables.layout.contains(homes, users))
    refuse_use(tables, cut_off, "uses {value}, which can't be passed between the device and the host here")


def check_results(ir: Context, clusters: Ints) -> None:
    results = ir.results(clusters)
    unfit = results.filter(~xla_values(ir.tables)[ints(results, "value")])
    ir.tables.refuse(unfit, "has a result of type {type}, which XLA can't give")
