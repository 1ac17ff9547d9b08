import numpy as np

from graphstore.ir.arrays import Ints, Mask, arange

_Nodes = dict[int, None]


def bypassed(users: Ints, producers: Ints, is_control: Mask, gone: Mask) -> tuple[Ints, Ints]:
    """The control edges, as (waiting, awaited), that keep a graph's order when some nodes go.

    The edges come with their users in topological order. Who took a gone node's data waits for what that
    waited for. Who waited for a gone node waits for everything that it depended on.
    """
    if not is_control.any():
        return arange(0), arange(0)
    awaits: dict[int, _Nodes] = {}
    needs: dict[int, _Nodes] = {}
    is_gone = gone.tolist()
    for user, producer, control in zip(users.tolist(), producers.tolist(), is_control.tolist(), strict=True):
        behind = needs.get(producer, {}) if is_gone[producer] else {producer: None}
        inherited = behind if control else awaits.get(producer, {}) if is_gone[producer] else {}
        awaits[user] = _union(awaits.get(user), inherited)
        if is_gone[user]:
            needs[user] = _union(needs.get(user), behind)
    pairs = [(user, node) for user, nodes in awaits.items() if not is_gone[user] for node in nodes]
    waiting, awaited = np.array(pairs, dtype=np.int32).reshape(-1, 2).T
    return waiting, awaited


def _union(first: _Nodes | None, second: _Nodes) -> _Nodes:
    """Shares a set where it can, so that a long chain costs no more than its length."""
    return first | second if first and second else first or second
