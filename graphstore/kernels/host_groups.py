import numpy as np

from graphstore.ir.arrays import Ints, Mask


def host_groups(starts: Mask, ends: Mask, needed_until: Ints) -> tuple[Ints, Mask]:
    """Cuts a sequence into groups. Returns each item's group, and whether that group is complete with the item.

    An item that `starts` begins a group, and one that `ends` completes one. Otherwise a group goes on until it has
    reached the item that each of its own is `needed_until`.
    """
    complete, reach = [], 0
    for item, (start, end, needed) in enumerate(
        zip(starts.tolist(), ends.tolist(), needed_until.tolist(), strict=True)
    ):
        reach = needed if start else max(reach, needed)
        if end:
            reach = 0
        complete.append(reach <= item)
    completes = np.array(complete, dtype=bool)
    return np.cumsum(starts | np.append(True, completes[:-1]), dtype=np.int32) - 1, completes
