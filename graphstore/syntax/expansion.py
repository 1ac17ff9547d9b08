"""Expands each statement's template into table rows, and fills its holes."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from graphstore.ir.arrays import (
    NONE,
    Ints,
    arange,
    firsts,
    full,
    gather,
    intern,
    lookup,
    rank_in_run,
    run_starts,
    where,
)
from graphstore.ir.tables import TEXT, rows
from graphstore.syntax.constants import respelled
from graphstore.syntax.holes import LITERALS, Hole
from graphstore.syntax.outline import Outline, Role
from graphstore.syntax.patterns import Pool, Resolver
from graphstore.syntax.statements import Holes, Statements
from graphstore.syntax.templates import LAST, OWN_BLOCK, Instances


class Expansion:
    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.statements = Statements(outline)
        self.texts = outline.templates.texts()
        self.regions, self.blocks = map(self.instances, ("regions", "blocks"))
        self.op_starts, self.value_starts = (
            outline.templates.starts(t, self.statements.template) for t in ("ops", "values")
        )
        self.names, self.locations, self.labels = map(self.statements.holes, (Hole.NAME, Hole.LOCATION, Hole.LABEL))
        self.own_block = full(len(self.statements))
        """By statement: the block that it stands in, or that it labels."""
        self._own_position = full(len(self.statements), 0)
        self.block_rows = self._nest()

    def instances(self, table: str) -> Instances:
        return self.outline.templates.instances(table, self.statements.template)

    def _nest(self) -> pl.DataFrame:
        """Gives each statement its block and position, and returns the blocks."""
        statements, braces = self.statements, self.instances("braces")
        by_written = full(len(braces))
        by_written[braces.ids("written", braces.starts)] = arange(len(braces))
        nested = where((statements.parent != NONE) & (statements.role != Role.LOCATION_ALIAS))
        nested = nested[np.argsort(statements.opener[nested], kind="stable")]
        brace = by_written[braces.starts[statements.parent[nested]] + statements.braces[nested]]

        # A label that comes first in its region names the block that the region's op made.
        first, is_label = run_starts(brace), statements.role[nested] == Role.LABEL
        makes_block = is_label & ~first
        made = np.cumsum(makes_block, dtype=np.int32)
        index = made - np.maximum.accumulate(made * first)
        block = np.where(index > 0, len(self.blocks) + made - 1, braces.ids("block", self.blocks.starts)[brace])

        self.own_block[nested] = block
        self._own_position[nested[~is_label]] = rank_in_run(block[~is_label])
        label = full(len(self.blocks) + int(makes_block.sum()))
        label[block[is_label]] = self.labels.nth(nested[is_label], 0)
        made_in = braces.ids("region", self.regions.starts)[brace[makes_block]]
        return rows(
            "blocks",
            region=np.concatenate([self.blocks.ids("region", self.regions.starts), made_in]),
            index=np.concatenate([full(len(self.blocks), 0), index[makes_block]]),
            label=gather(self.labels.texts, label),
        )

    def op_rows(self) -> pl.DataFrame:
        ops, statements = self.instances("ops"), self.statements
        block, position = self._block_of(ops), ops["position"]
        written = where(statements.role == Role.OP)
        position[ops.starts[written]] = self._own_position[written]
        last = where(position == LAST)
        position[last] = np.bincount(self.own_block[written] + 1, minlength=len(self.block_rows) + 1)[block[last] + 1]
        return rows(
            "ops",
            name=self.texts.gather(ops["name"]),
            block=block,
            position=position,
            location=self._location_of(ops),
            line=statements.line[ops.statement],
            column=statements.column[ops.statement],
        )

    def region_rows(self) -> pl.DataFrame:
        return rows("regions", op=self.regions.ids("op", self.op_starts), index=self.regions["index"])

    def value_rows(self) -> pl.DataFrame:
        values = self.instances("values")
        return rows(
            "values",
            op=values.ids("op", self.op_starts),
            block=self._block_of(values),
            index=values["index"],
            type=self.types(values),
            name=gather(self.names.texts, hole_places(values, "hole", self.names)),
            member=values["member"],
            location=self._location_of(values),
        )

    def attribute_rows(self) -> pl.DataFrame:
        attributes = self.instances("attributes")
        texts, value = self._filled(attributes, "value", (*LITERALS, Hole.SHAPE))
        return rows(
            "attributes",
            op=attributes.ids("op", self.op_starts),
            name=self.texts.gather(attributes["name"]),
            value=respelled(texts, [*self.outline.aliases.spellings]).cast(TEXT).gather(value),
            property=attributes["property"],
        )

    def types(self, instances: Instances) -> pl.Series:
        texts, type = self._filled(instances, "type", (Hole.SHAPE,))
        return texts.cast(TEXT).gather(type)

    def _filled(self, instances: Instances, column: str, kinds: Iterable[Hole]) -> tuple[pl.Series, Ints]:
        """Some texts, and the place among them of each row's."""
        places, texts = instances[column], self.texts.cast(pl.String)
        if not len(with_holes := where(places < 0)):
            return texts, places
        pattern, statement = ~places[with_holes], instances.statement[with_holes]
        # Statements with equal literals fill a pattern alike, so it is filled once for them all.
        variant = intern(pattern, self.statements.literal_keys[statement])
        places[with_holes] = len(texts) + variant
        pool, samples = Pool(), firsts(variant)
        resolvers = {int(kind): _resolver(self.statements.holes(kind), pool) for kind in kinds}
        filled = self.outline.templates.patterns[column].filler(pool, resolvers)(pattern[samples], statement[samples])
        return pl.concat([texts, pl.Series(filled)], rechunk=True), places

    def _block_of(self, instances: Instances) -> Ints:
        block = instances.ids("block", self.blocks.starts)
        own = where(block == OWN_BLOCK)
        block[own] = self.own_block[instances.statement[own]]
        return block

    def _location_of(self, instances: Instances) -> pl.Series | None:
        if not len(self.locations.texts):
            return None
        return gather(self.locations.texts, hole_places(instances, "location", self.locations))


def hole_places(instances: Instances, column: str, holes: Holes) -> Ints:
    """For each row, the place among the holes' texts of the one in this column, or NONE."""
    return lookup(holes.places, instances.ids(column, holes.starts))


def _resolver(holes: Holes, pool: Pool) -> Resolver:
    first = pool.add(holes.texts)
    return lambda statements, index: holes.nth(statements, index) + first
