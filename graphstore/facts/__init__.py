"""What is known about ops, read from the tab-separated files of this folder, and from users' files like them.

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
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from pathlib import Path

from graphstore.errors import Error
from graphstore.sources import Source

_BLANK_ROW = {"op": "", "traits": "", "effects": "unknown", "properties": "", "defaults": "", "parents": ""}
_EFFECT = re.compile(r"none|unknown|recursive|(?:Read|Write|Allocate|Free):\w+(?:@\w+)?")
_added: list[Path] = []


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
    from importlib.metadata import entry_points  # Slow to import, and a query on a store needs no facts.

    offered = [Path(point.load()) for point in entry_points(group="graphstore.facts")]
    rows = {row["op"]: row for path in Path(__file__).parent.glob("*.tsv") for row in _read_rows(path)}
    return rows | {row["op"]: row for path in [*offered, *_added] for row in _checked_rows(path)}


def add_facts(path: str | os.PathLike[str]) -> None:
    """Makes the facts in a user's file count from now on. Read programs after this, not before."""
    _checked_rows(Path(path))
    if Path(path) not in _added:
        _added.append(Path(path))
        for cached in (_rows, facts_of, ops_with, registered_ops, ops_with_effect):
            cached.cache_clear()


def added_facts() -> tuple[Path, ...]:
    return tuple(_added)


def _read_rows(path: Path) -> list[dict[str, str]]:
    """A column that is left out, or a cell that is empty, says nothing; so for `effects` it says unknown."""
    lines = (line for line in Source.read(path).text().splitlines() if line.strip() and not line.startswith("#"))
    rows = csv.DictReader(lines, delimiter="\t", restval="", restkey="surplus", quoting=csv.QUOTE_NONE)
    return [_BLANK_ROW | {name: cell for name, cell in row.items() if cell} for row in rows]


def _checked_rows(path: Path) -> list[dict[str, str]]:
    rows = _read_rows(path)
    for row in rows:
        faults = [f"a column {name!r}" for name in row.keys() - _BLANK_ROW.keys()]
        faults += [f"the trait {trait!r}" for trait in row["traits"].split() if trait not in list(Trait)]
        faults += [f"the effect {effect!r}" for effect in row["effects"].split() if not _EFFECT.fullmatch(effect)]
        faults += [f"the default {entry!r}" for entry in row["defaults"].split(";") if entry and "=" not in entry]
        if faults or "." not in row["op"]:
            fault = faults[0] if faults else "no op name such as my.op"
            raise Error(
                f"{path}: the row of {row['op']!r} has {fault}; the columns, between tabs, are {', '.join(_BLANK_ROW)}"
            )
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
