"""What is known about ops, read from the tab-separated files of this folder.

    op          the op's full name
    traits      words of `Trait`, separated by spaces
    effects     `none`, `unknown`, `recursive` (those of the ops in its regions, and none of its own), or entries
                such as `Write:Variable@operand0`; `@resources` is every operand of resource type
    properties  the names of its inherent attributes, which the generic form prints in `<{...}>`
    defaults    `name=value;...` for properties that are filled in when the input leaves them out
    parents     the only ops that may hold it; empty for any

An op without a row may do anything, and may be a terminator.
"""

import csv
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from pathlib import Path


class Trait(StrEnum):
    COMMUTATIVE = "commutative"
    CONSTANT = "constant"
    GRAPH_REGIONS = "graph-regions"
    """In its regions a value may be used before it is defined."""
    ISOLATED = "isolated"
    """Its regions use no value from outside."""
    NO_TERMINATOR = "no-terminator"
    PURE = "pure"
    SINGLE_BLOCK = "single-block"
    SYMBOL_TABLE = "symbol-table"
    TERMINATOR = "terminator"
    UNREGISTERED = "unregistered"
    """Nothing is known of its structure."""


@dataclass(frozen=True)
class Facts:
    traits: frozenset[Trait] = frozenset({Trait.UNREGISTERED})
    effects: tuple[str, ...] = ("unknown",)
    properties: frozenset[str] = frozenset()
    defaults: Mapping[str, str] = field(default_factory=dict)
    parents: tuple[str, ...] = ()


@cache
def _rows() -> dict[str, dict[str, str]]:
    rows = {}
    for path in Path(__file__).parent.glob("*.tsv"):
        lines = (line for line in path.read_text("utf-8").splitlines() if not line.startswith("#"))
        for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""):
            rows[row["op"]] = row
    return rows


@cache
def facts_of(op: str) -> Facts:
    row = _rows().get(op)
    if row is None:
        return Facts()
    return Facts(
        traits=frozenset(map(Trait, row["traits"].split())),
        effects=() if row["effects"] == "none" else tuple(row["effects"].split()),
        properties=frozenset(row["properties"].split()),
        defaults=dict(entry.split("=", 1) for entry in row["defaults"].split(";") if entry),
        parents=tuple(row["parents"].split()),
    )


@cache
def ops_with(trait: Trait) -> tuple[str, ...]:
    return tuple(op for op, row in _rows().items() if trait in row["traits"].split())


@cache
def registered_ops() -> tuple[str, ...]:
    return tuple(_rows().keys() - set(ops_with(Trait.UNREGISTERED)))


@cache
def ops_with_effect(effect: str) -> tuple[str, ...]:
    return tuple(op for op, row in _rows().items() if effect in row["effects"].split())
