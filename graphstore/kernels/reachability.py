from graphstore.ir.arrays import Groups, Ints, Mask, mask_of, where


def reachable(count: int, sources: Ints, targets: Ints, roots: Ints) -> Mask:
    """For each of `count` nodes, whether edges lead to it from a root. A root reaches itself."""
    # Up to a million edges, importing SciPy or building a rustworkx graph takes longer than this search.
    edges = Groups.by_row(sources, count)
    reached = mask_of(roots, count)
    starts, ends, seen = edges.starts.data, targets[edges.rows].data, reached.data
    queue = where(reached & (edges.counts > 0)).tolist()
    for node in queue:
        for target in ends[starts[node] : starts[node + 1]]:
            if not seen[target]:
                seen[target] = True
                queue.append(target)
    return reached
