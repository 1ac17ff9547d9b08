"""An outline as arrays by statement: its template, its place in the text and the nesting, and its holes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from graphstore.ir.arrays import NONE, Groups, Ints, inverse, lookup, offsets, spans, where
from graphstore.ir.tables import TEXT
from graphstore.syntax import canonical
from graphstore.syntax.holes import INTEGER_END, SHAPE_START, Hole
from graphstore.syntax.outline import Outline, Role


@dataclass(frozen=True)
class Holes:
    """Those of one kind."""

    texts: pl.Series
    places: Ints
    """Into `texts`, for one statement after another."""
    starts: Ints
    """By statement: where its places begin."""

    def nth(self, statements: Ints, index: Ints | int) -> Ints:
        return np.take(self.places, self.starts[statements] + index)


class Statements:
    """In the order of the text. The first is the module around the whole file, unless the file has its own."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._pieces, self._rows, owners = (
            np.frombuffer(events, dtype=np.int32)
            for events in (outline.event_pieces, outline.event_rows, outline.event_owners)
        )
        ordinals = self._by_event("ordinal")
        roles = self._by_event("role")
        is_head = ordinals == 0
        top_level = where((owners == 0) & is_head & (roles == Role.OP))
        self.last_top_level_event = int(top_level.max(initial=0))
        if len(top_level) == 1 and self._is_module(int(top_level[0]), owners, ordinals):
            is_head[0] = False
        self.heads = where(is_head)
        """By statement: its first event."""
        self._statement = inverse(self.heads, len(is_head))
        sequels = where(ordinals > 0)
        self._statement[sequels] = self._statement[owners[sequels]]
        self._events = Groups.by_index(self._statement, ordinals, len(self.heads))

        self.role = roles[self.heads]
        self.template = self._by_piece("template")[self._pieces[self._events.rows[self._events.starts[1:] - 1]]]
        self.opener = owners[self.heads]
        """The event that opens the region around the statement."""
        self.parent = lookup(self._statement, self.opener)
        self.braces = ordinals[self.opener]
        """Which of the parent's pairs of braces the statement stands in."""
        self.line = self._rows[self.heads] + 1
        self.column = self._by_piece("start")[self._pieces[self.heads]] + 1

    def __len__(self) -> int:
        return len(self.heads)

    def _is_module(self, head: int, owners: Ints, ordinals: Ints) -> bool:
        last = where((owners == head) & (ordinals > 0)).max(initial=head)
        return self._outline.op_name(self._outline.pieces[self._pieces[last]]) == "builtin.module"

    def _by_piece(self, attribute: str) -> Ints:
        return np.array([getattr(piece, attribute) for piece in self._outline.pieces], dtype=np.int32)

    def _by_event(self, attribute: str) -> Ints:
        return self._by_piece(attribute).take(self._pieces)

    def offset(self, statement: int) -> int:
        return self._outline.offset(int(self.heads[statement]))

    @cached_property
    def literal_keys(self) -> Ints:
        """Equal numbers for statements whose pieces are the same, literals included."""
        fine_keys = self._outline.lines.fine.keys[self._rows]
        return self._events.intern([self._pieces, fine_keys])

    @cached_property
    def _hole_tables(self) -> tuple[Ints, Ints]:
        return self._by_piece("hole_counts").T.copy(), self._by_piece("own_holes").T.copy()

    def holes(self, kind: Hole) -> Holes:
        stream = self._outline.lines.streams.get(kind)
        found = stream.texts.result() if stream else pl.Series(dtype=TEXT)
        texts = pl.concat([found, pl.Series(self._outline.own_holes[kind], dtype=found.dtype)], rechunk=True)
        piece_counts, piece_starts = (table[kind] for table in self._hole_tables)
        if not piece_counts.any():
            return Holes(texts.clear(), offsets(piece_counts)[:0], np.zeros(len(self) + 1, dtype=np.int32))
        pieces, rows = self._pieces.take(self._events.rows), self._rows.take(self._events.rows)
        own, counts = piece_starts.take(pieces), piece_counts.take(pieces)
        starts = np.where(own == NONE, stream.firsts(rows), own + len(found)) if stream else own
        return Holes(_canonical(kind, texts), spans(starts, counts), offsets(counts)[self._events.starts])


def _canonical(kind: Hole, texts: pl.Series) -> pl.Series:
    if kind is Hole.SYMBOL:
        return texts.str.slice(1)
    if kind is Hole.SHAPE:
        return texts.str.slice(len(SHAPE_START))
    if kind is Hole.INTEGER:
        return texts.str.strip_suffix(INTEGER_END)
    if kind is Hole.STRING and len(odd := texts.str.contains(f"^{canonical.PLAIN_STRING}$").not_().arg_true()):
        return texts.scatter(odd, [canonical.requote(text) for text in texts.gather(odd)])
    return texts
