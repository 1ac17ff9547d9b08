import numpy as np

from graphstore.ir.arrays import Groups, Ints, Mask, mask_of, run_starts, where

_WIDE = 64
"""From this many nodes on, a level of the search is quicker in NumPy than in Python."""


def reachable(count: int, sources: Ints, targets: Ints, roots: Ints) -> Mask:
    """For each of `count` nodes, whether edges lead to it from a root. A root reaches itself."""
    # Importing SciPy, or building a rustworkx graph, takes longer than this search.
    grouped = Groups.by_row(sources, count)
    edges, reached = Groups(grouped.starts, targets[grouped.rows]), mask_of(roots, count)
    level = where(reached)
    while len(level):
        level = _next_level(edges, reached, level) if len(level) >= _WIDE else _next_wide_level(edges, reached, level)
    return reached


def _next_level(edges: Groups, reached: Mask, level: Ints) -> Ints:
    found = edges.of(level)
    found = np.sort(found[~reached[found]])
    reached[found] = True
    return found[run_starts(found)]


def _next_wide_level(edges: Groups, reached: Mask, first: Ints) -> Ints:
    starts, ends, seen = edges.starts.data, edges.rows.data, reached.data
    level = first.tolist()
    while 0 < len(level) < _WIDE:
        last, level = level, []
        for node in last:
            for target in ends[starts[node] : starts[node + 1]]:
                if not seen[target]:
                    seen[target] = True
                    level.append(target)
    return np.array(level, dtype=np.int32)
