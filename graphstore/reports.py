"""What a pipeline did."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


class Match(NamedTuple):
    """Where a rule was applied."""

    source: str
    line: int
    op: str

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: {self.op}"


@dataclass(frozen=True)
class PassReport:
    name: str
    ops_before: int
    ops_after: int
    changes: Mapping[str, int]
    """Counts by kind of edit, such as "ops erased"."""
    seconds: float
    matches: tuple[Match, ...] = ()

    @property
    def changed(self) -> bool:
        return bool(self.changes)

    def __add__(self, other: "PassReport") -> "PassReport":
        """Of the same pass on other programs too."""
        return PassReport(
            self.name,
            self.ops_before + other.ops_before,
            self.ops_after + other.ops_after,
            dict(Counter(self.changes) + Counter(other.changes)),
            self.seconds + other.seconds,
            self.matches + other.matches,
        )

    def __str__(self) -> str:
        if not self.changes:
            return f"{self.name}: no change"
        edits = ", ".join(f"{kind}: {count:,}" for kind, count in self.changes.items())
        return f"{self.name}: {self.ops_before:,} -> {self.ops_after:,} ops ({edits})"
