"""The graph's node and edge tables as frames, built from the IR's tables a column at a time.

These frames have real nulls; `for_kuzu` replaces them.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from graphstore.derived import attributes, dataflow, places
from graphstore.derived.devices import Device, parse_device
from graphstore.derived.symbols import references
from graphstore.derived.types import Shaped, shaped
from graphstore.engine import schema
from graphstore.ir.arrays import (
    NONE,
    Ints,
    Mask,
    arange,
    codes,
    distinct,
    firsts,
    gather,
    intern,
    ints,
    lookup,
    where,
)
from graphstore.ir.tables import Tables

if TYPE_CHECKING:
    from graphstore.derived.effect_graph import EffectGraph

_POLARS_TYPES: Mapping[str, pl.DataType] = {
    schema.INT: pl.Int64(),
    schema.STRING: pl.String(),
    schema.INTS: pl.List(pl.Int64),
    schema.BOOL: pl.Boolean(),
}
_END = schema.Property(schema.INT, "the id of an edge's source or target")
_Columns = Mapping[str, Callable[[], pl.Series | Ints]]


class Part(NamedTuple):
    """Some ops, without the others and their edges."""

    ops: Mask
    alone: bool = False
    """Whether the values and attributes that only other ops have are left out too."""
    values: Mask | None = None
    """If it is `alone`: the only values to keep, in place of all that its ops use and define."""
    closed: tuple[str, ...] = ()
    """The names of ops in whose regions only the effects on handles count."""


class Views:
    def __init__(
        self,
        tables: Tables,
        attribute_names: frozenset[str] | None = None,
        part: Part | None = None,
        *,
        through_islands: bool = False,
    ) -> None:
        """Of all the tables, or with only some attributes or ops; for rules, with USES `through_islands`."""
        self._through_islands = through_islands
        self._tables = tables
        self._ops = part.ops if part else None
        self._alone = part.ops if part and part.alone else None
        self._values = part.values if part else None
        self._closed = part.closed if part else ()
        self._effects_lock = Lock()
        self._attributes = tables.attributes.with_columns(id=arange(len(tables.attributes)))
        if attribute_names is not None:
            self._attributes = self._attributes.filter(pl.col("name").is_in(list(attribute_names)))
        if self._alone is not None:
            self._attributes = self._attributes.filter(self._alone[ints(self._attributes, "op")])

    def everything(self) -> dict[str, pl.DataFrame]:
        return {label: self.nodes(label) for label in schema.NODES} | {
            label: self.edges(label) for label in schema.EDGES
        }

    def nodes(self, label: str, columns: Iterable[str] | None = None) -> pl.DataFrame:
        properties = schema.NODES[label].properties
        stored, live, derived = self._node_sources[label]()
        frame, kept = {}, None if live is None or live.all() else pl.Series(live)
        for name in columns or properties:
            column = pl.Series(
                derived[name]() if name in derived else stored[name] if name in stored else arange(len(stored))
            )
            column = column if kept is None else column.filter(kept)
            if properties[name].unknown == NONE:
                column = column.set(column == NONE, None)
            frame[name] = column.cast(_POLARS_TYPES[properties[name].type])
        return pl.DataFrame(frame)

    def edges(self, label: str) -> pl.DataFrame:
        """With the columns `from` and `to`, then any properties."""
        edges, edge = self._edge_sources[label](), schema.EDGES[label]
        for column, end in (("from", edge.source), ("to", edge.target)):
            if end == "Op" and self._ops is not None:
                edges = edges.filter(self._ops[ints(edges, column)])
            elif end == "Value" and self._alone is not None:
                edges = edges.filter(self._live_values[ints(edges, column)])
        return edges.cast({name: _POLARS_TYPES[edge.properties.get(name, _END).type] for name in edges.columns})

    @property
    def _node_sources(self) -> Mapping[str, Callable[[], tuple[pl.DataFrame, Mask | None, _Columns]]]:
        """For each label: the table that its nodes are rows of, which rows aren't erased, and other columns."""
        tables = self._tables
        return {
            "Program": lambda: (tables.programs, None, {}),
            "Op": lambda: (tables.ops, tables.layout.live if self._ops is None else self._ops, self._op_columns()),
            "Value": lambda: (tables.values, self._live_values, self._value_columns()),
            "Block": lambda: (tables.blocks, self._live_blocks, {"name": lambda: tables.blocks["label"]}),
            "Region": lambda: (tables.regions, self._live_regions, {}),
            "Attr": lambda: (self._attr_nodes, None, self._attr_columns()),
            "Resource": lambda: (self._effects().resources, None, {}),
            "Constant": self._constants,
            "Definition": lambda: (
                tables.definitions,
                None,
                {"program": lambda: self._program_names(ints(tables.definitions, "program"))},
            ),
        }

    def _program_names(self, programs: Ints) -> pl.Series:
        return gather(self._tables.programs["name"], programs)

    def _op_columns(self) -> _Columns:
        tables, layout = self._tables, self._tables.layout

        def dialects() -> pl.Series:
            ids, names = distinct(tables.ops["name"])
            return names.str.extract(r"^([^.]*)").gather(ids)

        return {
            "dialect": dialects,
            "program": lambda: self._program_names(layout.program),
            "func": lambda: places.functions(tables),
            "parent": lambda: layout.parent,
            "pre": lambda: layout.pre,
            "last": lambda: layout.last,
            "col": lambda: tables.ops["column"],
            "scope": lambda: places.scopes(tables),
            "device": lambda: places.devices(tables),
            "device_type": lambda: _field(*self._devices, "type", schema.STRING),
            "device_id": lambda: _field(*self._devices, "id", schema.INT),
        }

    @cached_property
    def _devices(self) -> tuple[Ints, list[Device]]:
        ids, names = distinct(places.devices(self._tables).fill_null(""))
        return ids, [parse_device(name) or Device() for name in names]

    def _value_columns(self) -> _Columns:
        values = self._tables.values

        def names() -> pl.Series:
            op, index, member = (ints(values, column) for column in ("op", "index", "member"))
            later = where(member > 0)
            leaders = self._tables.op_results.nth(op[later], index[later] - member[later])
            grouped = np.union1d(later, leaders[leaders != NONE])
            texts = values["name"].cast(pl.String)
            return texts.scatter(
                grouped, texts.gather(grouped) + "#" + values["member"].gather(grouped).cast(pl.String)
            )

        return {
            "name": names,
            "dtype": lambda: _field(*self._shapes, "dtype", schema.STRING),
            "rank": lambda: _field(*self._shapes, "rank", schema.INT),
            "shape": lambda: _field(*self._shapes, "shape", schema.INTS),
            "bytes": lambda: _field(*self._shapes, "bytes", schema.INT),
        }

    @cached_property
    def _shapes(self) -> tuple[Ints, list[Shaped]]:
        ids, types = distinct(self._tables.values["type"])
        return ids, list(map(shaped, types))

    @cached_property
    def _attr_ids(self) -> Ints:
        """By attribute: its node, whose id is the row of its first use. Programs share none."""
        found = self._attributes
        name = codes(found["name"]) * 2 + found["property"].to_numpy()
        return intern(self._tables.layout.program[ints(found, "op")], name, codes(found["value"]))

    @cached_property
    def _attr_nodes(self) -> pl.DataFrame:
        return self._attributes[firsts(self._attr_ids)]

    @cached_property
    def _large(self) -> Ints:
        values = self._attr_nodes["value"]
        long = where((values.cat.len_bytes() > attributes.LONGEST_INLINE_CONSTANT).to_numpy())
        return long[[attributes.is_large(value) for value in values.gather(long)]] if len(long) else long

    def _attr_columns(self) -> _Columns:
        def values() -> pl.Series:
            texts = self._attr_nodes["value"].cast(pl.String)
            return texts.scatter(self._large, [attributes.abbreviated(text) for text in texts.gather(self._large)])

        return {
            "value": values,
            "text": lambda: _field(*self._decoded, "text", schema.STRING),
            "int": lambda: _field(*self._decoded, "integer", schema.INT),
            "ints": lambda: _field(*self._decoded, "integers", schema.INTS),
        }

    @cached_property
    def _decoded(self) -> tuple[Ints, list[attributes.Decoded]]:
        ids, values = distinct(self._attr_nodes["value"])
        return ids, list(map(attributes.decode, values))

    def _constants(self) -> tuple[pl.DataFrame, None, _Columns]:
        return self._attr_nodes[self._large], None, {}

    @property
    def _live_regions(self) -> Mask:
        return self._tables.layout.live[ints(self._tables.regions, "op")]

    @property
    def _live_blocks(self) -> Mask:
        return self._tables.layout.live[self._tables.block_owner]

    @cached_property
    def _live_values(self) -> Mask:
        tables = self._tables
        live = lookup(tables.layout.live, tables.value_owner, False)
        if self._values is not None:
            live &= self._values
        elif self._alone is not None:
            theirs = lookup(self._alone, ints(tables.values, "op"), False)
            theirs[ints(tables.uses, "value")[self._alone[ints(tables.uses, "op")]]] = True
            live &= theirs
        return live

    @property
    def _edge_sources(self) -> Mapping[str, Callable[[], pl.DataFrame]]:
        tables = self._tables
        return {
            "HAS_ROOT": lambda: pl.DataFrame({"from": arange(len(tables.programs)), "to": tables.programs["root"]}),
            "HAS_REGION": lambda: _owning(tables.regions, "op", self._live_regions),
            "HAS_BLOCK": lambda: _owning(tables.blocks, "region", self._live_blocks),
            "CONTAINS": lambda: _owning(tables.ops, "block", tables.layout.live),
            "DEFINES": lambda: _owning(tables.values, "op", self._live_values),
            "HAS_ARG": lambda: _owning(tables.values, "block", self._live_values),
            "USES": lambda: _pointing(
                dataflow.uses_through_islands(tables) if self._through_islands else tables.uses,
                "value",
                self._live_values,
            ),
            "HAS_ATTR": lambda: pl.DataFrame(
                {"from": self._attributes["op"], "to": self._attr_nodes["id"].gather(self._attr_ids)}
            ),
            "BRANCHES_TO": lambda: _pointing(tables.successors, "block", self._live_blocks),
            "REFERS_TO": lambda: (
                references(tables)
                .filter(pl.col("target") != NONE)
                .select(**{"from": "op", "to": "target"})
                .unique(maintain_order=True)
            ),
            "FEEDS": lambda: dataflow.feeds(tables),
            "CONTROLS": lambda: dataflow.controls(tables),
            "DEPENDS_ON": lambda: dataflow.depends_on(tables),
            "HANDLE_OF": lambda: self._effects().handle_of,
            "ACCESSES": lambda: self._effects().accesses,
            "FOLLOWS": lambda: self._effects().follows(),
        }

    def _effects(self) -> "EffectGraph":
        # Tables are built side by side, and four of them share this analysis.
        with self._effects_lock:
            return self._effect_graph

    @cached_property
    def _effect_graph(self) -> "EffectGraph":
        from graphstore.derived.effect_graph import EffectGraph  # Most queries have no use for it.

        return EffectGraph(self._tables, self._closed)


def _field(ids: Ints, records: list[Any], name: str, type: str) -> pl.Series:
    return pl.Series([getattr(record, name) for record in records], dtype=_POLARS_TYPES[type]).gather(ids)


def _owning(table: pl.DataFrame, owner: str, live: Mask) -> pl.DataFrame:
    rows = where(live & (ints(table, owner) != NONE))
    return pl.DataFrame({"from": ints(table, owner)[rows], "to": rows})


def _pointing(table: pl.DataFrame, target: str, live: Mask) -> pl.DataFrame:
    return table.select(**{"from": "op", "to": target, "index": "index"}).filter(live[ints(table, target)])


def for_kuzu(label: str, nodes: pl.DataFrame) -> pl.DataFrame:
    properties = schema.NODES[label].properties
    blanks = {schema.STRING: pl.lit(""), schema.INTS: pl.lit([], _POLARS_TYPES[schema.INTS])}
    return nodes.with_columns(
        pl.col(column.name).fill_null(blanks.get(properties[column.name].type, properties[column.name].unknown))
        for column in nodes
        if column.null_count()
    )
