"""A rule as a pass: match, apply the matches that don't conflict, and again, until nothing matches."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from graphstore.engine.graph import Graph
from graphstore.errors import Error
from graphstore.ir.arrays import NONE, Ints, arange, where
from graphstore.kernels.conflicts import compatible_edits
from graphstore.passes.base import Pass
from graphstore.passes.context import Context
from graphstore.reports import Match
from graphstore.rules.apply import apply_matches
from graphstore.rules.candidates import candidates
from graphstore.rules.clashes import clashes
from graphstore.rules.confinement import is_confined
from graphstore.rules.footprint import Footprint, footprint_of
from graphstore.rules.islands import settle_islands
from graphstore.rules.matches import check_ids, subjects
from graphstore.rules.rule import Rule

_MOST_IDLE_ROUNDS = 24
_MOST_IDLE_GROWTH = 8


@dataclass(frozen=True)
class RulePass(Pass):
    rule: Rule
    parameters: Mapping[str, Any]
    through_islands: bool = True
    """Without it, a pattern of USES and DEFINES ends at an island's edge, as TensorFlow's patterns do."""

    @property
    def title(self) -> str:
        return self.rule.query.file

    @property
    def is_confined(self) -> bool:
        return is_confined(self.rule)

    def run(self, ir: Context) -> None:
        footprint, headway = footprint_of(self.rule.query), _Headway(len(ir.tables.ops))
        while len(applied := self._round(ir, footprint)):
            ir.changes += {"matches": len(applied)}
            if not headway.is_made(applied, len(ir.tables.layout.order)):
                source, line, op = ir.matches[-1]
                raise Error(
                    f"the rule {self.title} never settles: it keeps matching what it has changed, such as the {op} "
                    f"at {source}:{line}; add a condition that its result doesn't meet"
                )
            # With the last op of a kind gone, no load of the graph is needed to see that nothing matches.
            if not all((ir.tables.named(name) & ir.tables.layout.live).any() for name in footprint.op_names):
                break

    def _round(self, ir: Context, footprint: Footprint) -> Ints:
        """Returns the op of each match that it applied."""
        tables = ir.tables
        matches = self._matches(ir, footprint)
        check_ids(self.rule, tables, matches)
        ops = subjects(self.rule, tables, matches)
        rows = where((ops != NONE) & tables.layout.within(ir.anchors)[ops])
        # Kùzu's rows come in no fixed order, and the result must not depend on it.
        keys = [
            matches[name].to_numpy()
            for name in reversed([*self.rule.id_columns, *footprint.seen])
            if matches[name].dtype.is_integer()
        ]
        rows = rows[np.lexsort([*(key[rows] for key in keys), tables.layout.pre[ops[rows]]])]
        matches, ops = matches[rows], ops[rows]

        possible = clashes(self.rule, footprint, tables, matches)
        waiting, changes = np.ones(len(matches), dtype=bool), ir.changes.total()
        while waiting.any():
            picked = compatible_edits(possible, waiting)
            apply_matches(ir, self.rule, matches.filter(picked))
            if self.through_islands:
                settle_islands(ir, tables)
            if ir.changes.total() != changes:
                ops = ops[picked]
                sources = tables.programs["source"].gather(tables.layout.program[ops])
                ir.matches += map(Match, sources, tables.ops["line"].gather(ops), tables.ops["name"].gather(ops))
                return ops
            # Those were in place already, so the matches that they held back are still valid.
            waiting &= ~picked
        return arange(0)

    def _matches(self, ir: Context, footprint: Footprint) -> pl.DataFrame:
        part = candidates(ir.tables, self.rule.query, self.parameters, self.through_islands)
        with closing(Graph(ir.tables, part, through_islands=self.through_islands)) as graph:
            try:
                return graph.query(footprint.query, self.parameters).frame()
            except Error:
                # An error's place must be one in the file as it was written.
                graph.query(self.rule.query, self.parameters)
                raise


class _Headway:
    """A rule gets somewhere while it reaches ops that it hadn't, or leaves fewer than ever. Both must end."""

    def __init__(self, ops: int) -> None:
        self._reached = np.zeros(ops, dtype=bool)
        self._fewest = self._at_last_headway = ops
        self._idle_rounds = 0

    def is_made(self, matched: Ints, ops: int) -> bool:
        original = matched[matched < len(self._reached)]
        if ops < self._fewest or not self._reached[original].all():
            self._idle_rounds, self._at_last_headway = 0, ops
        self._reached[original] = True
        self._fewest = min(ops, self._fewest)
        self._idle_rounds += 1
        return self._idle_rounds <= _MOST_IDLE_ROUNDS and ops <= _MOST_IDLE_GROWTH * self._at_last_headway + 10_000
