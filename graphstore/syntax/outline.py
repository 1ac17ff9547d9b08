"""Cuts a file into pieces, and notes which region each stands in.

A piece is a statement, or the part of one before, between or after its regions. A piece that fills
a line is parsed once for its mask; any other is parsed where it stands. So layout changes only speed.
"""

import re
from array import array
from bisect import bisect_right
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from itertools import accumulate

import numpy as np

from graphstore.facts import Trait, facts_of
from graphstore.ir.arrays import NONE
from graphstore.sources import Source
from graphstore.syntax.aliases import Aliases
from graphstore.syntax.custom import syntaxes, tfg
from graphstore.syntax.form import Contents, Ending, Form
from graphstore.syntax.holes import OPEN, Hole
from graphstore.syntax.masks import Lines, Tier
from graphstore.syntax.parser import Closed, Definition, Label, Parser, RegionOpens, Remembered
from graphstore.syntax.scanner import ParseError, Scanner
from graphstore.syntax.templates import Templates

MAX_NESTING = 10_000
_REST_OF_LINE = re.compile(r"[ \t\r]*(?://[^\n]*)?(?:\n|\Z)")
_NOTHING, _JUST_LABEL = -2, -1


class Role(IntEnum):
    BLANK = 0
    OP = 1
    LABEL = 2
    LOCATION_ALIAS = 3


@dataclass(slots=True, eq=False)
class Piece:
    id: int
    role: Role
    ordinal: int = 0
    """How many of its statement's regions come before it."""
    opens: bool = False
    template: int = NONE
    ending: int = NONE
    start: int = 0
    """Where it starts, counted from the start of its line."""
    hole_counts: tuple[int, ...] = (0,) * len(Hole)
    own_holes: tuple[int, ...] = (NONE,) * len(Hole)
    """By kind: where its holes begin in `Outline.own_holes`, or NONE if they are those of its line."""
    plain: bool = False
    """A whole op: the case worth a short cut."""
    sequels: "dict[tuple[int, int, int, bool], Piece]" = field(default_factory=dict)
    """The pieces known to follow the region that it opens, by mask and by the region's contents."""


@dataclass(slots=True)
class _Region:
    """One that is open."""

    opener: Piece
    event: int
    head: int
    earlier: "tuple[_Region, ...]" = ()
    last: int = _NOTHING
    labels: int = 0
    """Counted up to two."""
    labelled: bool = False


class Outline:
    """Each event is a piece at a line, with an owner: the event that opened its region, or else, for a
    piece that follows a region, the first event of its statement. The first and last event are those of a
    module around the whole file."""

    def __init__(self, source: Source) -> None:
        self.source, self._text, data = source, source.text(), source.data
        self.lines = Lines(data, [name for name in syntaxes() if "." not in name])
        self._has_graphs = self.lines.fine.masks.str.contains("tfg.", literal=True).any()
        self.templates = Templates()
        self.aliases = Aliases()
        self.pieces: list[Piece] = []
        self.own_holes: list[list[str]] = [[] for _ in Hole]
        self.definitions: list[tuple[int, Definition]] = []
        """With the number of events before each."""
        self.event_pieces, self.event_rows, self.event_owners = array("i"), array("i"), array("i")
        self._remembered: Remembered = {}
        self._endings: dict[Ending, int] = {}
        self._ending_list: list[Ending] = []

        lines = self.lines
        tiers = (lines.coarse, lines.fine, lines.loose)
        self._first_keys = dict(
            zip((tier.kinds for tier in tiers), accumulate((len(t.masks) for t in tiers), initial=0), strict=False)
        )
        self._known: list[Piece | None] = [None] * (sum(len(tier.masks) for tier in tiers) + 1)
        self._coarse_keys, self._fine_keys, self._loose_keys = (
            np.where(lines.ends_statement, tier.keys + self._first_keys[tier.kinds], NONE).data for tier in tiers
        )
        self._offsets = lines.offsets.data
        self._blank = self._piece(Role.BLANK)
        self._open: list[_Region] = []
        self._read()
        # From here on only an error needs the text, and decodes it again.
        del self._text

    def _read(self) -> None:
        module = Parser("module {}", 0, syntaxes(), closed=[Closed(None, Contents())]).statement()
        assert isinstance(module, Form)
        self._open.append(_Region(self._blank, NONE, NONE))
        self._place(self._piece(Role.OP, opens=True), 0)
        row = 0
        while (row := self._repeat_known(row)) < len(self.lines):
            row = self._parse_from(row)
        if len(self._open) > 2:
            raise ParseError(self.offset(self._open[-1].head), "the text ends before this op's region is closed")
        self._place(self._piece(Role.OP, ordinal=1, template=self.templates.add(module)), 0)

    def offset(self, event: int) -> int:
        return self._offsets[self.event_rows[event]] + self.pieces[self.event_pieces[event]].start

    def op_name(self, piece: Piece) -> str:
        """Of the op that the piece completes."""
        return self._ending_list[piece.ending].name

    def _repeat_known(self, first: int) -> int:
        """Places the pieces of lines whose masks are known, and returns the first line whose mask isn't."""
        known, fine_keys, loose_keys, region = self._known, self._fine_keys, self._loose_keys, self._open[-1]
        add_piece, add_row, add_owner = (
            self.event_pieces.append,
            self.event_rows.append,
            self.event_owners.append,
        )
        for row, key in enumerate(self._coarse_keys[first:], first):
            piece = known[key] or known[loose_keys[row]] or known[fine_keys[row]]
            if piece and piece.plain:
                add_piece(piece.id)
                add_row(row)
                add_owner(region.event)
                region.last = piece.ending
                continue
            piece = (
                piece
                or region.opener.sequels.get((key, region.last, region.labels, region.labelled))
                or region.opener.sequels.get((fine_keys[row], region.last, region.labels, region.labelled))
            )
            if piece is None:
                return row
            if piece is not self._blank:
                self._place(piece, row)
                region = self._open[-1]
        return len(self.lines)

    def _place(self, piece: Piece, row: int) -> None:
        event = head = len(self.event_pieces)
        region = self._open[-1]
        self.event_pieces.append(piece.id)
        self.event_rows.append(row)
        self.event_owners.append(region.head if piece.ordinal else region.event)
        if piece.ordinal:
            self._open.pop()
            # From here on, all that matters of a closed region is where it ended.
            head, region.event = region.head, event
        if piece.opens:
            self._open.append(_Region(piece, event, head, (*region.earlier, region) if piece.ordinal else ()))
            if len(self._open) > MAX_NESTING + 2:
                raise ParseError(self.offset(event), f"regions are nested more than {MAX_NESTING:,} deep")
        elif piece.ending != NONE:
            self._open[-1].last = piece.ending
        elif piece.role is Role.LABEL:
            if len(self._open) == 2:
                raise ParseError(self.offset(event), "a block label can stand only in a region")
            region.labelled |= region.last == _NOTHING
            region.labels = min(region.labels + 1, 2)
            region.last = _JUST_LABEL
        elif piece.role is Role.LOCATION_ALIAS:
            self._check_top_level(self.offset(event))

    def _check_top_level(self, offset: int) -> None:
        if len(self._open) > 2:
            raise ParseError(offset, "an alias or resource section can stand only outside all ops")

    def _parse_from(self, row: int) -> int:
        """Parses pieces until one ends a line, and returns the next line."""
        position = self._offsets[row]
        if _REST_OF_LINE.match(self._text, position):
            self._known[self._coarse_keys[row]] = self._blank
            return row + 1
        starts_line = True
        while True:
            position = self._parse_piece(Scanner(self._text, position).position, starts_line=starts_line)
            if _REST_OF_LINE.match(self._text, position):
                return self._row_at(position - 1) + 1
            starts_line = False

    def _row_at(self, offset: int) -> int:
        return bisect_right(self._offsets, offset) - 1

    def _parse_piece(self, start: int, *, starts_line: bool) -> int:
        """Parses and places the piece that starts here, and returns where it ends."""
        region, closed, statement_start = self._open[-1], [], start
        if self._text.startswith("}", start):
            if len(self._open) == 2:
                raise ParseError(start, "this '}' closes nothing")
            closed = [Closed(self.offset(earlier.event), self._contents(earlier)) for earlier in region.earlier]
            closed.append(Closed(start, self._contents(region)))
            statement_start = self.offset(region.head)
        in_graph = (
            self._has_graphs and len(self._open) > 2 and self._text.startswith(tfg.OPENERS, self.offset(region.head))
        )
        known = tfg.syntaxes_in_graphs() if in_graph else syntaxes()
        row = self._row_at(start)
        # The same `return` is another op in a tfg function, so it is read where it stands.
        repeats = starts_line and not (self._has_graphs and self._text.startswith("return", start))
        parser_at = partial(Parser, self._text, statement_start, known, aliases=self.aliases, recording=True)
        statement: Form | Label | Definition | None = None
        if repeats and not closed and self.lines.has_many_sizes[self.lines.loose.keys[row]]:
            statement = self._of_any_size(parser := parser_at(), row)
        if statement is None:
            parser = parser_at(closed=closed, remembered=self._remembered)
            with suppress(RegionOpens):
                statement = parser.statement()
        if isinstance(statement, Definition) and not statement.name.startswith(OPEN):
            self._check_top_level(start)
            self.definitions.append((len(self.event_pieces), statement))
            return parser.end

        piece = self._piece_of(statement, len(closed))
        piece.start = start - self._offsets[row]
        holes = parser.holes[parser.holes_before_resume :]
        tier = self._tier_that_fits(row, parser, holes) if repeats else None
        self._keep_holes(piece, holes, tier)
        if tier:
            key = int(tier.keys[row]) + self._first_keys[tier.kinds]
            if closed:
                region.opener.sequels[key, region.last, region.labels, region.labelled] = piece
            else:
                self._known[key] = piece
        self._place(piece, row)
        return parser.end

    def _of_any_size(self, parser: Parser, row: int) -> Form | None:
        """The line's op with holes for shapes, if that serves its loose mask. A mask is tried once."""
        self.lines.has_many_sizes[self.lines.loose.keys[row]] = False
        parser.hides_shapes = True
        with suppress(RegionOpens, ParseError):
            # Reading an alias would define it.
            op = None if parser.peek("#") or parser.peek("!") else parser.statement()
            # The op around a terminator may take its types.
            if isinstance(op, Form) and not _is_terminator(op) and self._tier_that_fits(row, parser, parser.holes):
                return op
        return None

    def _contents(self, region: _Region) -> Contents:
        blocks = min(region.labels + (region.last != _NOTHING and not region.labelled), 2)
        return Contents(blocks, region.labelled, self._ending_list[region.last] if region.last >= 0 else None)

    def _piece(self, role: Role, *, ordinal: int = 0, opens: bool = False, template: int = NONE) -> Piece:
        self.pieces.append(Piece(len(self.pieces), role, ordinal, opens, template))
        return self.pieces[-1]

    def _piece_of(self, statement: Form | Label | Definition | None, ordinal: int) -> Piece:
        if statement is None:
            return self._piece(Role.OP, ordinal=ordinal, opens=True)
        if isinstance(statement, Definition):
            return self._piece(Role.LOCATION_ALIAS, template=self.templates.add(Label("", [])))
        if isinstance(statement, Label):
            return self._piece(Role.LABEL, template=self.templates.add(statement))
        piece = self._piece(Role.OP, ordinal=ordinal, template=self.templates.add(statement))
        ending = Ending(statement.name, tuple(statement.operand_types) if _is_terminator(statement) else ())
        piece.ending = self._endings.setdefault(ending, len(self._endings))
        if piece.ending == len(self._ending_list):
            self._ending_list.append(ending)
        piece.plain = not ordinal
        return piece

    def _tier_that_fits(self, row: int, parser: Parser, holes: list[tuple[Hole, int, int]]) -> Tier | None:
        """The coarsest mask whose other lines are sure to parse as this one did."""
        lines, end = self.lines, parser.end
        if end > self._offsets[row + 1] or not lines.ends_statement[row] or not _REST_OF_LINE.match(self._text, end):
            return None
        tiers = (lines.loose,) if parser.hides_shapes else (lines.coarse, lines.fine)
        return next((tier for tier in tiers if lines.agrees(tier, row, self._text, end, holes)), None)

    def _keep_holes(self, piece: Piece, holes: list[tuple[Hole, int, int]], tier: Tier | None) -> None:
        """Keeps the text of each hole that the piece can't take from its line's mask."""
        masked = tier.kinds if tier else ()
        piece.own_holes = tuple(NONE if kind in masked else len(self.own_holes[kind]) for kind in Hole)
        counts = [0] * len(Hole)
        for kind, start, end in holes:
            counts[kind] += 1
            if kind not in masked:
                self.own_holes[kind].append(self._text[start:end])
        piece.hole_counts = tuple(counts)


def _is_terminator(op: Form) -> bool:
    return Trait.TERMINATOR in facts_of(op.name).traits
