"""The table rows that each distinct statement stands for, with ids counted within the statement."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from graphstore.ir.arrays import NONE, Ints, offsets, spans
from graphstore.ir.tables import TEXT
from graphstore.syntax.form import Argument, Body, Form
from graphstore.syntax.holes import CLOSE, OPEN, split_placeholders
from graphstore.syntax.parser import Label
from graphstore.syntax.patterns import Patterns, Slot

OWN_BLOCK = -2
"""As a block: the one that the statement stands in, or that it labels."""
LAST = -1
"""As a position: after the statements of that block."""

# `name`, `type` and `value` number a text, or are the complement of a pattern's number; `hole`
# and `location` number one of the statement's holes.
_COLUMNS = {
    "ops": ("name", "block", "position", "location"),
    "regions": ("op", "index"),
    "blocks": ("region",),
    "values": ("op", "block", "index", "type", "hole", "member", "location"),
    "uses": ("op", "index", "type", "hole", "member", "value"),
    "successors": ("op", "index", "hole"),
    "attributes": ("op", "name", "value", "property"),
    "braces": ("written", "region", "block"),
}


@dataclass(frozen=True)
class Instances:
    """One table's rows for every statement of a file."""

    starts: Ints
    """By statement: the id of its first row."""
    statement: Ints
    """By row."""
    _template_rows: Ints
    _columns: dict[str, Ints]

    def __len__(self) -> int:
        return len(self.statement)

    def __getitem__(self, column: str) -> Ints:
        return self._columns[column][self._template_rows]

    def ids(self, column: str, starts: Ints) -> Ints:
        """A column that counts within the statement, counted from the statement's entry in `starts`."""
        local = self[column]
        ids = starts[self.statement]
        ids += local
        return np.where(local < 0, local, ids) if self._columns[column].min(initial=0) < 0 else ids


class Templates:
    def __init__(self) -> None:
        self.patterns = {"type": Patterns(), "value": Patterns()}
        """By column: of the types and the attribute values that have holes."""
        self._texts: dict[str, int] = {}
        self._rows: dict[str, list[tuple[int, ...]]] = {table: [] for table in _COLUMNS}
        self._ends: list[list[int]] = [[0] * len(_COLUMNS)]
        self._implied_values: dict[str, int] = {}

    def add(self, statement: Form | Label) -> int:
        self._implied_values.clear()
        if isinstance(statement, Label):
            self._add_arguments(statement.arguments, OWN_BLOCK)
        else:
            self._add_op(statement, OWN_BLOCK, 0)
        self._ends.append([len(rows) for rows in self._rows.values()])
        return len(self._ends) - 2

    def texts(self) -> pl.Series:
        return pl.Series(list(self._texts), dtype=TEXT)

    def _bounds(self, table: str) -> Ints:
        return np.array([ends[_TABLE_NUMBERS[table]] for ends in self._ends], dtype=np.int32)

    def starts(self, table: str, templates: Ints) -> Ints:
        """For statements with these templates: the id of each one's first row in the table."""
        return offsets(np.diff(self._bounds(table))[templates])

    def instances(self, table: str, templates: Ints) -> Instances:
        """The table's rows for statements with these templates."""
        bounds = self._bounds(table)
        counts = np.diff(bounds)[templates]
        columns = (
            np.fromiter(chain.from_iterable(self._rows[table]), np.int32).reshape(-1, len(_COLUMNS[table])).T.copy()
        )
        statement = np.repeat(np.arange(len(templates)), counts)
        named = dict(zip(_COLUMNS[table], columns, strict=True))
        return Instances(offsets(counts), statement, spans(bounds[templates], counts).astype(np.intp), named)

    def _row(self, table: str, *cells: int) -> int:
        rows = self._rows[table]
        rows.append(cells)
        return len(rows) - 1 - self._ends[-1][_TABLE_NUMBERS[table]]

    def _text(self, text: str) -> int:
        return self._texts.setdefault(text, len(self._texts))

    def _add_op(self, form: Form, block: int, position: int) -> None:
        op = self._row("ops", self._text(form.name), block, position, _hole(form.location))
        names = [(name, member) for name, count in form.results for member in range(count)]
        for index, type in enumerate(form.result_types):
            name, member = names[index] if names else ("", 0)
            self._add_value(op, NONE, index, type, name, member, None)
        types, implied = (
            {type: self._cell("type", type) for type in dict.fromkeys(form.operand_types)},
            self._implied_values,
        )
        self._rows["uses"] += [
            (op, index, types[type], _hole(use), int(use.partition("#")[2] or 0), implied.get(use, NONE))
            for index, (use, type) in enumerate(zip(form.operands, form.operand_types, strict=True))
        ]
        for index, successor in enumerate(form.successors):
            self._row("successors", op, index, _hole(successor))
        for is_property, attributes in enumerate((form.attributes, form.properties)):
            for name, value in sorted(attributes.items()):
                self._row("attributes", op, self._text(name), self._cell("value", value), is_property)
        for index, body in enumerate(form.regions):
            self._add_region(body, op, index, form.location)

    def _add_region(self, body: Body, op: int, index: int, location: str | None) -> None:
        region = self._row("regions", op, index)
        block = self._row("blocks", region) if body.contents.blocks else NONE
        if body.written is not None:
            self._row("braces", body.written, region, block)
        self._add_arguments(body.arguments, block)
        for position, implied in enumerate(body.implied):
            implied.location = implied.location or location
            self._add_op(implied, block, position if body.written is None else LAST)

    def _add_arguments(self, arguments: Sequence[Argument], block: int) -> None:
        for index, argument in enumerate(arguments):
            self._add_value(NONE, block, index, argument.type, argument.name, 0, argument.location)

    def _add_value(
        self, op: int, block: int, index: int, type: str, name: str, member: int, location: str | None
    ) -> None:
        value = self._row("values", op, block, index, self._cell("type", type), _hole(name), member, _hole(location))
        if name and not name.startswith(OPEN):
            self._implied_values[name] = value

    def _cell(self, column: str, text: str) -> int:
        if OPEN not in text:
            return self._text(text)
        parts = split_placeholders(text)
        return ~self.patterns[column].add(
            Slot(int(part[0]), int(part[1:])) if place % 2 else part for place, part in enumerate(parts)
        )


_TABLE_NUMBERS = {table: number for number, table in enumerate(_COLUMNS)}


def _hole(token: str | None) -> int:
    return int(token[2 : token.index(CLOSE)]) if token and token.startswith(OPEN) else NONE
