"""Which earlier ops an op must wait for, given what each reads and writes. The choices are TensorFlow's."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from graphstore.ir.arrays import NONE, Ints, run_starts

Branch = Mapping[str, str]
"""For each group of parallel branches that an op stands in, which branch."""


class Event(IntEnum):
    """What an op does. An op's events must come in this order."""

    TURN = 0
    """It stands in another branch than the op before it."""
    END = 1
    """It waits for everything."""
    WRITE_ANY = 2
    READ_ANY = 3
    WRITE = 4
    READ = 5
    WRITE_APART = 6
    """On a resource that an access to any resource doesn't reach."""
    READ_APART = 7


@dataclass(slots=True)
class _History:
    """A resource's last writers and the readers since. The times are 0 if unknown."""

    writers: list[int] = field(default_factory=list)
    readers: list[int] = field(default_factory=list)
    written_at: int = 0
    touched_at: int = 0

    def conflicts(self, writes: bool) -> list[int]:
        return self.readers if writes and self.readers else self.writers

    def record(self, op: int, writes: bool, now: int) -> None:
        if writes:
            self.writers, self.readers, self.written_at = [op], [], now
        else:
            self.readers.append(op)
        self.touched_at = now


_Frontier = dict[tuple[bool, int], set[int]]
"""The last ops on each resource, by whether that stands apart and its number."""


class _Scan:
    def __init__(self) -> None:
        self._branch: Branch = {}
        self._forks: list[tuple[_Frontier, _Frontier]] = []
        """For each open group: where its branches start from, and where those so far have ended."""
        self._resume({})

    def access(self, op: int, resource: int, writes: bool, apart: bool, now: int) -> list[int]:
        histories = self._apart if apart else self._known
        history = histories.get(resource) or histories.setdefault(resource, _History())
        earlier = history.conflicts(writes)
        if self._any.touched_at and not apart and not self._implies_any(history, writes):
            earlier = earlier + self._any.conflicts(writes)
        history.record(op, writes, now)
        return earlier

    def access_any(self, op: int, writes: bool, ends: bool, now: int) -> list[int]:
        histories = [*self._known.values(), *(self._apart.values() if ends else ())]
        earlier = [other for history in histories for other in history.conflicts(writes)]
        if not (histories and any(self._implies_any(history, writes) for history in histories)):
            earlier += self._any.conflicts(writes)
        if writes:
            self._known.clear()
        self._any.record(op, writes, now)
        return earlier

    def _implies_any(self, history: _History, writes: bool) -> bool:
        """Whether waiting for this resource's ops is also waiting for those that may have touched any."""
        unknown = self._any
        if not writes:
            return history.written_at > unknown.written_at
        after_writers = not unknown.writers or history.touched_at > unknown.written_at
        return after_writers and (not unknown.readers or history.written_at > unknown.touched_at)

    def turn(self, branch: Branch) -> None:
        before, self._branch = self._branch, branch
        for _ in before.keys() - branch.keys():
            self._end_branch()
            self._resume(self._forks.pop()[1])
        if any(branch.get(group, old) != old for group, old in before.items()):
            self._end_branch()
            self._resume(self._forks[-1][0])
        for _ in branch.keys() - before.keys():
            self._forks.append((self._frontier(), {}))
            self._resume(self._forks[-1][0])

    def _frontier(self) -> _Frontier:
        groups = ((False, {NONE: self._any}), (False, self._known), (True, self._apart))
        return {
            (apart, resource): set(history.readers[-1:] or history.writers)
            for apart, histories in groups
            for resource, history in histories.items()
        }

    def _end_branch(self) -> None:
        for key, ops in self._frontier().items():
            self._forks[-1][1].setdefault(key, set()).update(ops)

    def _resume(self, frontier: _Frontier) -> None:
        self._known: dict[int, _History] = {}
        self._apart: dict[int, _History] = {}
        for (apart, resource), ops in frontier.items():
            (self._apart if apart else self._known)[resource] = _History(list(ops))
        self._any = self._known.pop(NONE, _History())
        self._any.touched_at = int(bool(self._any.writers))


def hazards(
    sequences: Ints, ops: Ints, events: Ints, resources: Ints, branches: Mapping[int, Branch]
) -> tuple[Ints, Ints]:
    """Pairs of an op and an earlier one of its sequence that it must wait for, perhaps repeated.

    Each row is an event, in the order of execution. `branches` has the branch of each op that turns.
    """
    rows: Iterable[tuple[bool, int, int, int]] = zip(
        run_starts(sequences).tolist(), ops.tolist(), events.tolist(), resources.tolist(), strict=True
    )
    write, read_apart, write_apart, read_any, end = map(
        int, (Event.WRITE, Event.READ_APART, Event.WRITE_APART, Event.READ_ANY, Event.END)
    )
    scan, earlier, counts = _Scan(), list[int](), []
    for now, (starts, op, event, resource) in enumerate(rows, 2):
        if starts:
            scan = _Scan()
        if event >= write:
            earlier += scan.access(op, resource, event in (write, write_apart), write_apart <= event <= read_apart, now)
        elif event >= end:
            earlier += scan.access_any(op, event != read_any, event == end, now)
        else:
            scan.turn(branches[op])
        counts.append(len(earlier))
    return np.repeat(ops, np.diff(counts, prepend=0).astype(np.int32)), np.array(earlier, dtype=np.int32)
