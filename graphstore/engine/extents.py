"""Where a store file keeps each program: in one run of ids of each node table.

So a program can be read, deleted or added without the others. Its rows in the IR's tables are in the same order.
"""

from collections.abc import Iterable, Iterator, Mapping

Extent = Mapping[str, tuple[int, int]]
"""By label: the first id, and one more than the last."""

LABELS = ("Program", "Op", "Value", "Block", "Region", "Attr", "Resource", "Definition")
ALL: Extent = dict.fromkeys(LABELS, (0, 1 << 62))
BATCH_OPS = 1 << 20
"""About as many ops as are held in memory at once, unless one program has more."""


def numbered_as(label: str) -> str:
    return "Attr" if label == "Constant" else label


def size(extents: Iterable[Extent]) -> int:
    """In ops."""
    return sum(end - first for first, end in (extent["Op"] for extent in extents))


def covering(extents: Iterable[Extent]) -> Extent:
    listed = list(extents)
    return {
        label: (min((e[label][0] for e in listed), default=0), max((e[label][1] for e in listed), default=0))
        for label in LABELS
    }


def batches(extents: Mapping[str, Extent]) -> Iterator[list[str]]:
    """The programs in order, in groups that lie close enough to be read together. There is at least one group."""
    batch: list[str] = []
    low = high = 0
    for name, extent in extents.items():
        first, end = extent["Op"]
        if batch and max(high, end) - min(low, first) > BATCH_OPS:
            yield batch
            batch = []
        low, high = (min(low, first), max(high, end)) if batch else (first, end)
        batch.append(name)
    yield batch


def runs(extents: Iterable[Extent], label: str) -> list[tuple[int, int]]:
    """The same ids in as few ranges as can be."""
    merged: list[tuple[int, int]] = []
    for first, end in sorted(extent[label] for extent in extents):
        if merged and merged[-1][1] == first:
            first, _ = merged.pop()
        if first < end:
            merged.append((first, end))
    return merged
