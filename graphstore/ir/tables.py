"""A set of programs as flat tables: the only representation of the IR.

The id of a program, op, region, block or value is its row number. `index` and `position` count
0, 1, 2, ... within the owner, with no gaps. An erased op keeps its row, outside any block, until the
tables are compacted.
"""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from graphstore.errors import Error, Place
from graphstore.ir.arrays import NONE, Groups, Ints, Mask, gather, ints, inverse, lookup, one_of
from graphstore.ir.layout import Layout
from graphstore.sources import source_line

TEXT = pl.Categorical(pl.Categories("graphstore"))
_INT = pl.Int32()

SCHEMAS: Mapping[str, Mapping[str, pl.DataType]] = {
    "programs": {"name": pl.String(), "source": pl.String(), "checksum": pl.Int64(), "root": _INT},
    "ops": {"name": TEXT, "block": _INT, "position": _INT, "location": TEXT, "line": _INT, "column": _INT},
    "regions": {"op": _INT, "index": _INT},
    "blocks": {"region": _INT, "index": _INT, "label": TEXT},
    # A result has an `op`, an argument a `block`. `%x#1` has the name `%x` and is member 1.
    "values": {
        "op": _INT,
        "block": _INT,
        "index": _INT,
        "type": TEXT,
        "name": TEXT,
        "member": _INT,
        "location": TEXT,
    },
    "uses": {"op": _INT, "index": _INT, "value": _INT},
    "successors": {"op": _INT, "index": _INT, "block": _INT},
    "attributes": {"op": _INT, "name": TEXT, "value": TEXT, "property": pl.Boolean()},
    # What a file says outside its ops; `kind` is one of the four names below.
    "definitions": {"program": _INT, "kind": TEXT, "name": pl.String(), "text": pl.String()},
}

LEADING_ALIAS, TRAILING_ALIAS, RESOURCES = "leading alias", "trailing alias", "resources"
SPELLING = "spelling"
"""How a type or attribute (`name`, with its aliases expanded) was written (`text`)."""

# The table that a column of each of these names points into.
REFERENCES = {
    "program": "programs",
    "root": "ops",
    "op": "ops",
    "region": "regions",
    "block": "blocks",
    "value": "values",
}


_NESTING = ("programs", "ops", "regions", "blocks")
_DERIVED_FROM = {
    "layout": _NESTING,
    "op_regions": _NESTING,
    "region_blocks": _NESTING,
    "block_ops": _NESTING,
    "block_owner": _NESTING,
    "block_arguments": ("values", "blocks"),
    "op_results": ("values", "ops"),
    "op_uses": ("uses", "ops"),
    "value_block": ("values", "ops"),
    "value_owner": ("values", *_NESTING),
}


def references(table: str) -> dict[str, str]:
    """The table's columns that hold ids, each with the table that it points into."""
    schema = SCHEMAS[table]
    return {column: target for column, target in REFERENCES.items() if schema.get(column) == _INT}


def rows(table: str, /, **columns: Any) -> pl.DataFrame:
    """Rows for a table, from arrays, series, lists and scalars."""
    schema = SCHEMAS[table]
    given = {
        name: pl.Series(name, column, schema[name] if isinstance(column, list) else None).cast(schema[name])
        for name, column in columns.items()
        if isinstance(column, pl.Series | np.ndarray | list)
    }
    scalars = {name: pl.lit(columns[name]).cast(schema[name]) for name in schema if name not in given}
    return pl.DataFrame(given).with_columns(**scalars).select(*schema).rechunk()


@dataclass(frozen=True, eq=False)
class Tables:
    programs: pl.DataFrame
    ops: pl.DataFrame
    regions: pl.DataFrame
    blocks: pl.DataFrame
    values: pl.DataFrame
    uses: pl.DataFrame
    successors: pl.DataFrame
    attributes: pl.DataFrame
    definitions: pl.DataFrame
    texts: Mapping[str, bytes] = dataclasses.field(default_factory=dict)
    """By program name: source text that can't be read again from a file, for quoting in errors."""

    @classmethod
    def empty(cls, texts: Mapping[str, bytes] | None = None) -> "Tables":
        return cls.of({name: pl.DataFrame(schema=schema) for name, schema in SCHEMAS.items()}, texts)

    @classmethod
    def of(cls, frames: Mapping[str, pl.DataFrame], texts: Mapping[str, bytes] | None = None) -> "Tables":
        return cls(**frames, texts=texts or {})

    def frame(self, table: str) -> pl.DataFrame:
        frame: pl.DataFrame = getattr(self, table)
        return frame

    def replace(self, **frames: pl.DataFrame) -> "Tables":
        """A copy with some tables replaced, which keeps what was derived from the others."""
        tables = Tables.of({name: self.frame(name) for name in SCHEMAS} | frames, self.texts)
        for name, sources in _DERIVED_FROM.items():
            if name in vars(self) and frames.keys().isdisjoint(sources):
                vars(tables)[name] = vars(self)[name]
        return tables

    def knowing(self, layout: Layout) -> "Tables":
        """The same tables, spared working out their layout."""
        vars(self)["layout"] = layout
        return self

    def forget(self) -> None:
        """Frees all that was derived from the tables, which takes more memory than they do."""
        for name in vars(self).keys() - {field.name for field in dataclasses.fields(self)}:
            del vars(self)[name]

    @cached_property
    def memos(self) -> dict[object, Any]:
        """For what other modules derive from the tables."""
        return {}

    def _grouped(self, table: pl.DataFrame, owner: str, index: str = "index") -> Groups:
        return Groups.by_index(ints(table, owner), ints(table, index), len(self.frame(REFERENCES[owner])))

    @cached_property
    def op_regions(self) -> Groups:
        return self._grouped(self.regions, "op")

    @cached_property
    def region_blocks(self) -> Groups:
        return self._grouped(self.blocks, "region")

    @cached_property
    def block_ops(self) -> Groups:
        return self._grouped(self.ops, "block", "position")

    @cached_property
    def block_arguments(self) -> Groups:
        return self._grouped(self.values, "block")

    @cached_property
    def op_results(self) -> Groups:
        return self._grouped(self.values, "op")

    @cached_property
    def op_uses(self) -> Groups:
        return self._grouped(self.uses, "op")

    @cached_property
    def op_successors(self) -> Groups:
        return self._grouped(self.successors, "op")

    @cached_property
    def op_attributes(self) -> Groups:
        return Groups.by_row(ints(self.attributes, "op"), len(self.ops))

    @cached_property
    def layout(self) -> Layout:
        return Layout.of(ints(self.programs, "root"), self.op_regions, self.region_blocks, self.block_ops)

    @cached_property
    def block_owner(self) -> Ints:
        """By block: the op whose region holds it."""
        return ints(self.regions, "op")[ints(self.blocks, "region")]

    @cached_property
    def value_block(self) -> Ints:
        """By value: the block that it is an argument of, or that holds the op that defines it."""
        of_result = lookup(ints(self.ops, "block"), ints(self.values, "op"))
        return np.where(of_result == NONE, ints(self.values, "block"), of_result)

    @cached_property
    def value_owner(self) -> Ints:
        """By value: the op that defines it, or whose region it is an argument of."""
        op = ints(self.values, "op")
        return np.where(op == NONE, lookup(self.block_owner, ints(self.values, "block")), op)

    @cached_property
    def use_holder(self) -> Ints:
        """By use: the using op or, if it is nested deeper than the value's block, its ancestor at that depth."""
        depth = lookup(self.layout.depth[self.block_owner] + 1, self.value_block[ints(self.uses, "value")])
        return self.layout.ancestor_at(ints(self.uses, "op"), depth)

    def terminator(self, ops: Ints, region: Ints | int = 0) -> Ints:
        """The last op in the first block of a region that each op has."""
        return self.block_ops.last(self.entry_block(ops, region))

    def entry_block(self, ops: Ints, region: Ints | int = 0) -> Ints:
        """The first block of a region that each op has, or NONE if that region is empty."""
        return self.region_blocks.nth(self.op_regions.nth(ops, region), 0)

    def operand(self, ops: Ints, index: Ints | int) -> Ints:
        return lookup(ints(self.uses, "value"), self.op_uses.nth(ops, index))

    def named(self, *names: str) -> Mask:
        """For every op, whether it has one of these names."""
        return one_of(self.ops["name"], *names)

    def attribute(self, name: str) -> pl.DataFrame:
        """The `op` and `value` of every attribute of this name."""
        return self.attributes.filter(pl.col("name") == name).select("op", "value")

    def attribute_of(self, ops: Ints, name: str, default: str | None = None) -> pl.Series:
        """By op: its attribute of this name as MLIR text, or the default."""
        found = self.attribute(name)
        texts = gather(found["value"], lookup(inverse(ints(found, "op"), len(self.ops)), ops)).cast(pl.String)
        return texts if default is None else texts.fill_null(default)

    def place(self, op: int) -> Place:
        """Where an op, or the op that it was made from, stands in its source."""
        program = self.programs.row(int(self.layout.program[op]), named=True)
        line, column = self.ops.select("line", "column").row(int(op))
        text = source_line(program["source"], program["checksum"], self.texts.get(program["name"]), line)
        return Place(program["source"], line, column, text)

    def error(self, op: int, complaint: str) -> Error:
        """An error at an op's source line. The complaint continues a sentence that starts with its name."""
        return Error(f"'{self.ops.item(int(op), 'name')}' {complaint}", self.place(op))

    def refuse(self, offenders: Ints | pl.Series | pl.DataFrame, complaint: str) -> None:
        """Raises at the first op, if there is one. With a frame's `op`, the complaint may name columns in braces."""
        if not len(offenders):
            return
        if isinstance(offenders, pl.DataFrame):
            raise self.error(offenders.item(0, "op"), complaint.format_map(offenders.row(0, named=True)))
        raise self.error(offenders[0], complaint)
