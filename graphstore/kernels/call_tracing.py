from collections.abc import Callable

import numpy as np

from graphstore.ir.arrays import NONE, Ints


def trace_calls(origin: Ints, calls: Ints, returned: Ints, passed: Callable[[int, int], int]) -> Ints:
    """Each node's `origin`, traced further through the calls that return an argument.

    `calls` are the results of calls, and `returned` is what the callee returns for each. `passed(row, node)` is
    the node that the call in that row passes for a parameter of its callee, or NONE if the node is none.
    """
    if not len(calls):
        return origin
    near, final = origin.tolist(), origin.tolist()
    rows = {call: row for row, call in enumerate(calls.tolist())}
    unseen, inner = set(rows), origin[returned].tolist()
    for first in rows:
        stack = [first] if first in unseen else []
        while stack:
            call = stack[-1]
            unseen.discard(call)
            source = inner[rows[call]]
            if source not in unseen:
                argument = passed(rows[call], final[source])
                source = call if argument == NONE else near[argument]
            if source in unseen:
                stack.append(source)
            else:
                final[stack.pop()] = final[source]
    return np.take(final, origin)
