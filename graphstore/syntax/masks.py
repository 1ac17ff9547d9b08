"""Finds the lines of a file that differ only in their holes, so that one parse serves them all.

A line has three masks: a fine one with its names hidden, a coarse one with its literals hidden too, and a loose
one that also hides the sizes of tensors.
Patterns find the holes, and may be wrong, say about a `%` in a string. So a mask counts only once the
parser has read one of its lines and found the same holes.
"""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace

import numpy as np
import numpy.typing as npt
import polars as pl
import pyarrow as pa

from graphstore.ir.arrays import Ints, Mask, arange, distinct, firsts, intern, offsets, where
from graphstore.ir.tables import TEXT
from graphstore.syntax.holes import LITERALS, MARKS, NAMES, PATTERNS, Hole
from graphstore.threads import in_background

_OP_NAME = r'"[A-Za-z0-9_$.]+"\('
_ALL = slice(None)
_BLANK = r"^\s*(?://.*\s*)?$"

_LEAST_VARIANTS = 8
_USES_PER_VARIANT = 500
"""Filling in shapes this many times takes about as long as parsing or rendering one more statement."""


def is_varied(variants: npt.ArrayLike, uses: npt.ArrayLike) -> Mask:
    """Whether statements that differ only in their sizes are better served by one template."""
    return np.asarray(np.greater(variants, np.maximum(np.divide(uses, _USES_PER_VARIANT), _LEAST_VARIANTS - 1)))


def worth_sharing(groups: Ints, variants: Ints) -> Mask:
    """By group: whether one template should serve it. `groups` has each variant's, and `variants` each use's."""
    return is_varied(np.bincount(groups), np.bincount(groups, np.bincount(variants, minlength=len(groups))))


@dataclass(frozen=True)
class Stream:
    """The holes of one kind in all lines, and where each line's begin."""

    texts: Future[pl.Series]
    """Categorical for names, which is worked out while the parser runs."""
    starts: Ints
    counts: Ints

    @classmethod
    def of(cls, kind: Hole, texts: pl.Series, starts: Ints, counts: Ints) -> "Stream":
        return cls(in_background(lambda: _interned(texts) if kind in NAMES else texts), starts, counts)


def _interned(texts: pl.Series) -> pl.Series:
    ids, unique = distinct(texts)
    return unique.cast(TEXT).gather(ids)


@dataclass(frozen=True)
class Tier:
    kinds: tuple[Hole, ...]
    keys: Ints
    """By line: a number for its mask."""
    masks: pl.Series
    """By key."""


class Lines:
    def __init__(self, data: bytes, short_op_names: Iterable[str]) -> None:
        ends = where(np.frombuffer(data, dtype=np.uint8) == ord("\n")) + 1
        bounds = np.concatenate([[0], ends, [len(data)]]).astype(np.int64)
        buffers = [None, pa.py_buffer(bounds), pa.py_buffer(data)]
        lines = pl.Series(pa.Array.from_buffers(pa.large_string(), len(bounds) - 1, buffers))
        self.offsets: Ints = bounds
        """By line, and one more: where it starts in the decoded text."""
        if not data.isascii():
            self.offsets = np.concatenate([[0], lines.str.len_chars().cast(pl.Int64).cum_sum()])

        self.streams: dict[Hole, Stream] = {}
        located = lines.str.contains("loc(", literal=True).any()
        present = {Hole.LOCATION: located, Hole.ALIAS: located, Hole.NAME: True, Hole.LABEL: b"^" in data}
        for kind in NAMES:
            lines = self._mask(lines, kind) if present[kind] else self._skip(lines, kind)
        keys, masks = distinct(lines)
        self.fine = self._tier(NAMES, keys, masks)

        op_names, _ = distinct(masks.str.extract_all(_OP_NAME).list.join(""))
        for kind in LITERALS:
            masks = self._mask(masks, kind, keys)
        coarse_keys, coarse_masks = distinct(masks)
        self.coarse = self._tier(NAMES + LITERALS, coarse_keys[keys], coarse_masks, op_names[keys])

        loose_keys, loose_masks = distinct(self._mask(self.coarse.masks, Hole.SHAPE, self.coarse.keys))
        samples = firsts(self.coarse.keys)
        self.loose = self._tier(tuple(Hole), loose_keys, loose_masks, op_names[keys[samples]], rows=samples)
        self.has_many_sizes = worth_sharing(self.loose.keys, self.coarse.keys).tolist()
        """By loose key."""
        self.loose = replace(self.loose, keys=self.loose.keys[self.coarse.keys])
        self.ends_statement = self._followed_by_statement(short_op_names)
        """By line: whether what follows it can't be more of the same statement."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def _mask(self, lines: pl.Series, kind: Hole, keys: Ints | slice = _ALL) -> pl.Series:
        """`keys` gives each line of the file its place among these."""
        line = pl.first()
        found = lines.to_frame().select(
            masked=line.str.replace_all(PATTERNS[kind], MARKS[kind]),
            holes=line.str.extract_all(PATTERNS[kind]),
        )
        counts = found["holes"].list.len().cast(pl.Int32).to_numpy()
        texts = found["holes"].explode(empty_as_null=False)
        self.streams[kind] = Stream.of(kind, texts, offsets(counts)[:-1][keys], counts[keys])
        return found["masked"]

    def _skip(self, lines: pl.Series, kind: Hole) -> pl.Series:
        nothing = np.broadcast_to(np.int32(0), len(lines))
        self.streams[kind] = Stream.of(kind, pl.Series(dtype=pl.String), nothing, nothing)
        return lines

    def _tier(
        self, kinds: tuple[Hole, ...], mask_ids: Ints, masks: pl.Series, *more: Ints, rows: Ints | slice = _ALL
    ) -> Tier:
        # A hole can swallow the mark of an earlier kind, and then only the counts tell two lines apart.
        counts = [self.streams[kind].counts[rows] for kind in kinds if self.streams[kind].counts.any()]
        keys = intern(mask_ids, *more, *counts)
        return Tier(kinds, keys, masks.gather(mask_ids[firsts(keys)]))

    def _followed_by_statement(self, short_op_names: Iterable[str]) -> Mask:
        starts_statement = (
            r'^\s*(?:%_(?::\d+)?(?:\s*,\s*%_(?::\d+)?)*\s*=|""\(|[\^}]|[#!][\w$\-]+\s*=|\{-#'
            rf"|[a-z_]\w*\.\w|(?:{'|'.join(short_op_names)})\b)"
        )
        masks, keys = self.loose.masks, self.loose.keys
        blank = masks.str.contains(_BLANK).to_numpy()[keys]
        starts = np.append(masks.str.contains(starts_statement).to_numpy()[keys], True)
        own_or_next = np.append(np.where(blank, len(keys), arange(len(keys))), len(keys))
        next_filled = np.minimum.accumulate(own_or_next[::-1])[::-1][1:]
        return np.where(blank, True, starts[next_filled])

    def agrees(self, tier: Tier, row: int, text: str, end: int, holes: Sequence[tuple[Hole, int, int]]) -> bool:
        """Whether the line's mask hides just these holes, which the parser found up to `end`."""
        parts: list[str] = []
        position = int(self.offsets[row])
        counts = dict.fromkeys(tier.kinds, 0)
        for kind, start, stop in holes:
            if kind in counts:
                parts += (text[position:start], MARKS[kind])
                counts[kind] += 1
                position = stop
        statement = "".join(parts) + text[position:end]
        mask: str = tier.masks[int(tier.keys[row])]
        comment = mask[len(statement) :]
        return mask.startswith(statement) and all(
            self.streams[kind].counts[row] == count + comment.count(MARKS[kind]) for kind, count in counts.items()
        )
