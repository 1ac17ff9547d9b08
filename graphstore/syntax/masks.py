"""Finds the lines of a file that differ only in their holes, so that one parse serves them all.

A line has three masks: a fine one with its names hidden, a coarse one with its literals hidden too, and a loose
one that also hides the sizes of tensors.
Patterns find the holes, and may be wrong, say about a `%` in a string. So a mask counts only once the
parser has read one of its lines and found the same holes.
"""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import polars as pl
import pyarrow as pa

from graphstore.ir.arrays import Ints, Mask, arange, distinct, firsts, intern, offsets, where
from graphstore.ir.tables import TEXT
from graphstore.syntax.holes import LITERALS, MARKS, NAMES, PATTERNS, Hole
from graphstore.threads import in_background

_OP_NAME = r'"[A-Za-z0-9_$.]+"\('
_BLANK = r"^\s*(?://.*\s*)?$"
_CACHED_BYTES = 1 << 18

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
    """The holes of one kind in all lines."""

    texts: Future[pl.Series]
    """Categorical for names, which is worked out while the parser runs."""
    starts: Ints
    """By mask, and one more: where its holes begin."""
    keys: Ints
    """By line: the mask in which its holes were found."""

    def firsts(self, rows: Ints) -> Ints:
        return self.starts.take(self.keys.take(rows))

    def counts(self, rows: Ints | int) -> Ints:
        keys = self.keys[rows]
        return np.subtract(self.starts[keys + 1], self.starts[keys])


@dataclass(frozen=True)
class Tier:
    kinds: tuple[Hole, ...]
    keys: Ints
    """By line: a number for its mask."""
    masks: pl.Series
    """By key."""
    samples: Ints
    """By key: its first line."""


class Lines:
    def __init__(self, data: bytes, short_op_names: Iterable[str]) -> None:
        bounds = _line_bounds(data)
        buffers = [None, pa.py_buffer(bounds), pa.py_buffer(data)]
        lines = pl.Series(pa.Array.from_buffers(pa.large_string(), len(bounds) - 1, buffers))
        self.offsets: Ints = bounds
        """By line, and one more: where it starts in the decoded text."""
        if not data.isascii():
            self.offsets = np.concatenate([[0], lines.str.len_chars().cast(pl.Int64).cum_sum()])

        self.streams: dict[Hole, Stream] = {}
        located = lines.str.contains("loc(", literal=True).any()
        tier = Tier((), rows := arange(len(lines)), lines, rows)
        tier = self._hiding(tier, (Hole.LOCATION, Hole.ALIAS, Hole.NAME) if located else (Hole.NAME,))
        self.fine = self._hiding(tier, (Hole.LABEL,))
        op_names, _ = distinct(self.fine.masks.str.extract_all(_OP_NAME).list.join(""))
        self.coarse = self._hiding(self.fine, LITERALS, op_names)
        self.loose = self._hiding(self.coarse, (Hole.SHAPE,), op_names[self.fine.keys[self.coarse.samples]])
        self.has_many_sizes = worth_sharing(self.loose.keys[self.coarse.samples], self.coarse.keys).tolist()
        """By loose key."""
        self.ends_statement = self._followed_by_statement(short_op_names)
        """By line: whether what follows it can't be more of the same statement."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def _hiding(self, tier: Tier, kinds: tuple[Hole, ...], *telling: Ints) -> Tier:
        """The next coarser tier. Masks that differ in a `telling` column stay apart."""
        masks = tier.masks
        for kind in kinds:
            masks, self.streams[kind] = _hidden(masks, kind, tier.keys)
        keys, hidden = distinct(masks)[0], tier.kinds + kinds
        # A hole can swallow the mark of an earlier kind, and then only the counts tell two lines apart.
        if columns := [*telling, *(self.streams[kind].counts(tier.samples) for kind in hidden[:-1])]:
            keys = intern(keys, *columns)
        kept = firsts(keys)
        # A gathered string would keep the text of all the others alive.
        return Tier(hidden, keys.take(tier.keys), masks.gather(kept) + "", tier.samples[kept])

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
            self.streams[kind].counts(row) == count + comment.count(MARKS[kind]) for kind, count in counts.items()
        )


def _line_bounds(data: bytes) -> Ints:
    characters = np.frombuffer(data, dtype=np.uint8)
    ends = (
        where(characters[start : start + _CACHED_BYTES] == ord("\n")) + (start + 1)
        for start in range(0, len(data), _CACHED_BYTES)
    )
    return np.concatenate([[0], *ends, [len(data)]], dtype=np.int64)


def _hidden(masks: pl.Series, kind: Hole, keys: Ints) -> tuple[pl.Series, Stream]:
    mask = pl.first().str
    found = masks.to_frame().select(
        masked=mask.replace_all(PATTERNS[kind], MARKS[kind]), holes=mask.extract_all(PATTERNS[kind])
    )
    starts, texts = offsets(found["holes"].list.len().to_numpy()), found["holes"].explode(empty_as_null=False)
    return found["masked"], Stream(in_background(lambda: texts.cast(TEXT) if kind in NAMES else texts), starts, keys)
