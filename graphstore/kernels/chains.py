from collections import deque

from graphstore.ir.arrays import Ints, arange, full, run_starts


def linked_classes(groups: Ints, items: Ints) -> tuple[Ints, Ints]:
    """Puts the items of each run of equal `groups` into one class. Items count from 0 in order of appearance.

    Returns, by item, the first item of its class and its place in it. Of two classes that join, the one of the
    earlier row comes first.
    """
    count = int(items.max(initial=-1)) + 1
    leader, place = arange(count), full(count, 0)
    joins = ~run_starts(groups)[1:]
    pairs = list(zip(items[:-1][joins].tolist(), items[1:][joins].tolist(), strict=True))
    members = {item: deque([item]) for pair in pairs for item in pair}
    for left, right in pairs:
        first, second = members[left], members[right]
        if first is second:
            continue
        # Moving the shorter list keeps this near linear.
        if len(first) < len(second):
            second.extendleft(reversed(first))
            members.update(dict.fromkeys(first, second))
        else:
            first.extend(second)
            members.update(dict.fromkeys(second, first))
    for item, ordered in members.items():
        if item == ordered[0]:
            leader[list(ordered)], place[list(ordered)] = item, arange(len(ordered))
    return leader, place
