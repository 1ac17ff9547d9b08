import numpy as np

from graphstore.ir.arrays import NONE, Ints, Mask


def shortcut(tokens: Ints, input_counts: Ints, inputs: Ints, forwards: Mask) -> Ints:
    """What can stand for the token of each relay, a node that gives its token once it has all its inputs.

    That is NONE if it waits for nothing, its one input if it `forwards`, and otherwise the token itself. The
    relays are in topological order, and their `inputs` end to end.
    """
    stands_for: dict[int, int] = {}
    pending = iter(inputs.tolist())
    for token, count, can_forward in zip(tokens.tolist(), input_counts.tolist(), forwards.tolist(), strict=True):
        given = (next(pending) for _ in range(count))
        left = [other for value in given if (other := stands_for.get(value, value)) != NONE]
        stands_for[token] = NONE if not left else left[0] if can_forward and len(left) == 1 else token
    return np.fromiter(stands_for.values(), np.int32)
