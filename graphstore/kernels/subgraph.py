from graphstore.ir.arrays import NONE, Ints, inverse


def edges_among(nodes: Ints, sources: Ints, targets: Ints) -> tuple[Ints, Ints]:
    """The edges with both ends among the nodes, with each end numbered by its place there."""
    place = inverse(nodes, 1 + int(max(ids.max(initial=0) for ids in (nodes, sources, targets))))
    sources, targets = place[sources], place[targets]
    kept = (sources != NONE) & (targets != NONE)
    return sources[kept], targets[kept]
