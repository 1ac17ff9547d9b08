import numpy as np

from graphstore.ir.arrays import NONE, Groups, Ints


def first_claims(count: int, sources: Ints, targets: Ints, roots: Ints) -> Ints:
    """For each of `count` nodes, the first of the roots from which edges lead to it, or NONE."""
    edges = Groups.by_row(sources, count)
    starts, ends = edges.starts.tolist(), targets[edges.rows].tolist()
    claims = [NONE] * count
    for root in roots.tolist():
        pending = [root]
        while pending:
            if claims[node := pending.pop()] == NONE:
                claims[node] = root
                pending += ends[starts[node] : starts[node + 1]]
    return np.array(claims, dtype=np.int32)
