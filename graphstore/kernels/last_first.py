import numpy as np

from graphstore.ir.arrays import Groups, Ints


def visits_from(count: int, sources: Ints, targets: Ints, roots: Ints) -> tuple[Ints, Ints]:
    """What each root reaches, itself first, depth first and by a node's last edge first.

    Returns the root's place in `roots`, and the node, for each visit.
    """
    edges = Groups.by_row(sources, count)
    starts, ends = edges.starts.tolist(), targets[edges.rows].tolist()
    visits: list[tuple[int, int]] = []
    for place, root in enumerate(roots.tolist()):
        seen, pending = set(), [root]
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                visits.append((place, node))
                pending += ends[starts[node] : starts[node + 1]]
    places, nodes = np.array(visits, dtype=np.int32).reshape(-1, 2).T
    return places, nodes
