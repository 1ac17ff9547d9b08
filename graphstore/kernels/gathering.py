from itertools import chain

import numpy as np

from graphstore.ir.arrays import NONE, Groups, Ints, find
from graphstore.kernels.components import strong_components
from graphstore.kernels.ordering import stable_topological_order

MOST_INHERITED = 1024


def gather_labels(nodes: Ints, sources: Ints, labelled: Ints, labels: Ints) -> tuple[Ints, Ints]:
    """Gives each node the labels of all that it reaches through its sources. Returns pairs of node and label.

    The label NONE stands for any. A node that would inherit more than MOST_INHERITED labels beyond one for
    each source gets that, so that the result stays linear in the graph.
    """
    if not len(nodes):
        return labelled, labels
    linked, ends = np.unique(np.concatenate([nodes, sources]), return_inverse=True)
    component = strong_components(len(linked), ends[: len(nodes)], ends[len(nodes) :])
    count = int(component.max()) + 1
    heads, tails = np.split(component[ends], 2)

    places = find(linked, labelled)
    alone = places == NONE
    held: list[set[int]] = [set() for _ in range(count)]
    for holder, label in zip(component[places[~alone]].tolist(), labels[~alone].tolist(), strict=True):
        held[holder].add(label)
    edges = Groups.by_row(heads, count)
    for holder in stable_topological_order(count, heads, tails).tolist():
        own, givers = held[holder], set(tails[edges[holder]].tolist())
        most = len(own) + len(givers) + MOST_INHERITED
        own.update(*(held[giver] for giver in givers))
        if NONE in own or len(own) > most:
            held[holder] = {NONE}

    by_node = [held[holder] for holder in component.tolist()]
    return (
        np.concatenate([labelled[alone], np.repeat(linked, [len(own) for own in by_node])]),
        np.concatenate([labels[alone], np.fromiter(chain.from_iterable(by_node), np.int64)]),
    )
