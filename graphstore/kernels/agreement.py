import numpy as np

from graphstore.ir.arrays import NONE, Groups, Ints, where


def spread_agreed(labels: Ints, sources: Ints, targets: Ints) -> Ints:
    """The labels, after each node without one (NONE) has taken any label that all the sources of its edges have."""
    edges = Groups.by_row(sources, len(labels))
    starts, ends = edges.starts.tolist(), targets[edges.rows].tolist()
    missing = np.bincount(targets, minlength=len(labels)).tolist()
    spread = labels.tolist()
    offered: dict[int, int] = {}
    pending = where((labels != NONE) & (edges.counts > 0)).tolist()
    while pending:
        source = pending.pop()
        label = spread[source]
        for target in ends[starts[source] : starts[source + 1]]:
            if spread[target] == NONE and offered.setdefault(target, label) == label:
                missing[target] -= 1
                if not missing[target]:
                    spread[target] = label
                    pending.append(target)
    return np.array(spread, dtype=labels.dtype)
