"""The `#name = ...` and `!name = ...` definitions of one file, other than those of locations."""

from dataclasses import dataclass, field


@dataclass
class Aliases:
    expansions: dict[str, str] = field(default_factory=dict)
    spellings: dict[str, str] = field(default_factory=dict)
    """The tables hold types and attributes expanded. For each that used an alias: how it was written."""
    presumed_locations: set[str] = field(default_factory=set)
    """Names used as attributes and not among `expansions`, which must turn out to name locations."""
    allowance: int = 1 << 28
    """Characters that expanding may still produce. Aliases of aliases can double a text at each line."""
