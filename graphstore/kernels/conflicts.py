from typing import NamedTuple

import numpy as np

from graphstore.ir.arrays import Groups, Ints, Mask


class Accesses(NamedTuple):
    """For each candidate edit, the keys that it has to do with in each way."""

    reads: Groups
    writes: Groups
    destroys: Groups
    """Written so that whoever read them would have seen something else, unlike a value replaced by its equal."""
    watches: Groups
    disturbs: Groups


def compatible_edits(accesses: Accesses, keys: int, candidates: Ints) -> Mask:
    """Picks, first to last, edits that can be made together with the result of making them one at a time.

    No edit picked writes what an earlier one has read or written, so last to first is always such an order.
    """
    lists = [(groups.starts.tolist(), groups.rows.tolist()) for groups in accesses]
    touched, destroyed, watched, disturbed = (bytearray(keys) for _ in range(4))
    picked = np.zeros(len(accesses.reads.counts), dtype=bool)
    for edit in candidates.tolist():
        reads, writes, destroys, watches, disturbs = (rows[starts[edit] : starts[edit + 1]] for starts, rows in lists)
        checks = ((writes, touched), (reads, destroyed), (watches, disturbed), (disturbs, watched))
        if any(marks[key] for own, marks in checks for key in own):
            continue
        picked[edit] = True
        for own, marks in ((reads + writes, touched), (destroys, destroyed), (watches, watched), (disturbs, disturbed)):
            for key in own:
                marks[key] = True
    return picked
