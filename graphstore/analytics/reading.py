"""Turns what is fetched from the graph into a skeleton, and ops back into rows."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import polars as pl

from graphstore.analytics import fetching
from graphstore.analytics.fetching import Fetcher
from graphstore.analytics.skeleton import Ops, Skeleton, Values
from graphstore.engine.numbering import Numbering
from graphstore.ir.arrays import NONE, Groups, Ints, arange, full, ints, inverse, lookup

_OPS = ("op", "parent", "last", "function")


def listed(names: Iterable[str]) -> str:
    """Texts as a Cypher list."""
    return f"[{', '.join(map(literal, names))}]"


def literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


class Reader:
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self.numbering = Numbering(fetcher.extents, "Op")

    def fetch(self, query: str) -> pl.DataFrame:
        """In the columns that hold ops, each op's number takes the place of its id."""
        found = self._fetcher.fetch(query)
        return found.with_columns(**{name: self.numbering.rows(ints(found, name)) for name in _OPS if name in found})

    @cached_property
    def listing(self) -> pl.DataFrame:
        """By op: the columns of `fetching.OPS`."""
        found = self.fetch(fetching.OPS).with_columns(_coded("name"), pl.exclude("name").cast(pl.Int32))
        return found.drop("op")[inverse(ints(found, "op"), len(found))]

    @cached_property
    def _op_at(self) -> Ints:
        return _by_offset(ints(self.listing, "at"))

    def ops_at(self, edges: pl.DataFrame, column: str = "at") -> Ints:
        """The ops whose offsets are in a column."""
        return self._op_at[ints(edges, column)]

    @cached_property
    def op_names(self) -> tuple[list[str], Ints]:
        return _decoded(self.listing["name"])

    @cached_property
    def _first_ops(self) -> Ints:
        """By a block's id: its first op, or NONE if it has none."""
        block = ints(self.listing, "block")
        first = full(block.max(initial=0) + 2, len(block))
        np.minimum.at(first, block, arange(len(block)))
        return np.where(first == len(block), NONE, first)

    def _blocks(self, ids: Ints) -> Ints:
        return lookup(self._first_ops, np.where(ids < len(self._first_ops) - 1, ids, NONE))

    @cached_property
    def ops(self) -> Ops:
        parent, last, block = (ints(self.listing, column) for column in ("parent", "last", "block"))
        return Ops(*self.op_names, parent, last, np.where(block == NONE, arange(len(block)), self._blocks(block)))

    @property
    def values(self) -> Values:
        return self._values_and_offsets[0]

    @cached_property
    def _values_and_offsets(self) -> tuple[Values, Ints]:
        found = self.fetch(fetching.VALUES).with_columns(_coded("type"), pl.exclude("type").cast(pl.Int32))
        op = ints(found, "op")
        owner = np.where(op == NONE, 2 * self._blocks(ints(found, "block")), 2 * op + 1)
        lists = Groups.by_index(owner, ints(found, "index"), 2 * len(self.ops))
        types, type = _decoded(found["type"])
        values = Values(lists.starts, types, type[lists.rows], ints(found, "id")[lists.rows])
        return values, ints(found, "at")[lists.rows]

    def operands(self, *op_names: str) -> Groups:
        """By op: its operands. Given names, only the ops of those names have any."""
        only = f" WHERE o.name IN {listed(op_names)} RETURN" if op_names else " RETURN"
        found = self.fetch(fetching.USES.replace(" RETURN", only))
        return self._listed_by_op(found, _by_offset(self._values_and_offsets[1])[ints(found, "value")])

    @cached_property
    def successors(self) -> Groups:
        found = self.fetch(fetching.BRANCHES)
        blocks = self._blocks(ints(found, "block"))
        return self._listed_by_op(found, np.where(blocks == NONE, self.ops_at(found), blocks))

    def _listed_by_op(self, edges: pl.DataFrame, items: Ints) -> Groups:
        groups = Groups.by_index(self.ops_at(edges), ints(edges, "index"), len(self.ops))
        return Groups(groups.starts, items[groups.rows])

    @cached_property
    def skeleton(self) -> Skeleton:
        return Skeleton(self.ops, self.values, self.operands(), self.successors)

    def attributes(self, op_names: Iterable[str], *names: str) -> pl.DataFrame:
        """The `op`, `name`, `value`, `text` and `int` of the attributes of these names, on ops of those."""
        present = set(op_names).intersection(self.ops.names)
        if not present:
            texts = dict.fromkeys(("name", "value", "text"), pl.String())
            return pl.DataFrame(schema={"op": pl.Int64(), **texts, "int": pl.Int64()})
        return self.fetch(f"""
            MATCH (o:Op)-[:HAS_ATTR]->(a:Attr) WHERE a.name IN {listed(names)} AND o.name IN {listed(present)}
            RETURN o.id AS op, a.name AS name, a.value AS value, a.text AS text, a.int AS int""")

    @cached_property
    def programs(self) -> pl.Series:
        return self.fetch(fetching.PROGRAMS)["program"]

    @cached_property
    def _roots(self) -> Ints:
        return np.flatnonzero(ints(self.listing, "parent") == NONE)

    def program_numbers(self, ops: Ints) -> Ints:
        return np.searchsorted(self._roots, ops, "right") - 1

    def program_of(self, ops: Ints) -> pl.Series:
        return self.programs.gather(self.program_numbers(ops))

    def lines(self, ops: Ints) -> pl.Series:
        return self.listing["line"].gather(ops).cast(pl.Int64)

    @cached_property
    def _function_names(self) -> pl.DataFrame:
        return self.fetch(fetching.FUNCTIONS)

    @cached_property
    def _scopes(self) -> pl.DataFrame:
        return self.fetch(fetching.SCOPES)

    def function_of(self, ops: Ints) -> pl.Series:
        return _by_id(self._function_names, self.ops.unit[ops], len(self.ops))

    def value_names(self, ids: Ints) -> pl.Series:
        """Of the values with these ids in the graph."""
        found = self.fetch(fetching.VALUE_NAMES)
        return _by_id(found, ids, self.values.id.max(initial=0) + 1)

    def described(self, ops: Ints) -> pl.DataFrame:
        """The `id`, `name`, `func`, `line` and `scope` of each op."""
        return pl.DataFrame(
            {
                "id": self.numbering.ids(pl.Series(ops, dtype=pl.Int64)),
                "name": self.listing["name"].gather(ops).cast(pl.String),
                "func": self.function_of(ops),
                "line": self.lines(ops),
                "scope": _by_id(self._scopes, ops, len(self.ops)),
            }
        )


def _by_offset(offsets: Ints) -> Ints:
    return inverse(offsets, offsets.max(initial=0) + 1)


def _coded(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.Categorical(pl.Categories.random()))


def _decoded(column: pl.Series) -> tuple[list[str], Ints]:
    """The texts of a column that has categories of its own, and each row's place among them."""
    present = column.unique()
    numbers = present.to_physical().to_numpy()
    place = inverse(numbers, int(numbers.max(initial=0)) + 1)
    return present.to_list(), place[column.to_physical().to_numpy()]


def _by_id(texts: pl.DataFrame, ids: Ints, count: int) -> pl.Series:
    """From a frame of an id and a text: the text for each of these ids, or null."""
    rows = inverse(texts.to_series(0).to_numpy(), count)[ids]
    return texts.to_series(1).extend_constant(None, 1).gather(np.where(rows == NONE, len(texts), rows))
