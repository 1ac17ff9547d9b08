from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphstore.ir.arrays import Groups, Ints, Mask, full, where


class Keyed(NamedTuple):
    """Pairs of an edit and a key that it has to do with."""

    edits: Ints
    keys: Ints

    def only(self, kept: Mask) -> "Keyed":
        return Keyed(self.edits[kept], self.keys[kept])

    @classmethod
    def joined(cls, parts: Sequence["Keyed"]) -> "Keyed":
        nothing = cls(full(0), full(0))
        return cls(*(np.concatenate(columns) for columns in zip(nothing, *parts, strict=True)))


class Clash(NamedTuple):
    """An edit can't be made if it `needs` a key that an edit before it `spoils`."""

    needs: Keyed
    spoils: Keyed


def compatible_edits(clashes: Sequence[Clash], candidates: Mask) -> Mask:
    """Picks, first to last, each candidate that clashes with none picked before it."""
    possible = [_possible(clash, number, len(clashes)) for number, clash in enumerate(clashes)]
    needs, spoils = (_by_edit(Keyed.joined(side), len(candidates)) for side in zip(*possible, strict=True))
    needed, needed_from = needs.rows.tolist(), needs.starts.tolist()
    spoiling, spoiling_from = spoils.rows.tolist(), spoils.starts.tolist()
    picked, spoiled = candidates.copy(), set[int]()
    for edit in where(candidates & (needs.counts + spoils.counts > 0)).tolist():
        if spoiled.isdisjoint(needed[needed_from[edit] : needed_from[edit + 1]]):
            spoiled.update(spoiling[spoiling_from[edit] : spoiling_from[edit + 1]])
        else:
            picked[edit] = False
    return picked


def _possible(clash: Clash, number: int, count: int) -> Clash:
    """Just the keys that one edit spoils and a later one needs, made to differ from those of the other clashes."""
    needs, spoils = clash
    key_count = max(needs.keys.max(initial=0), spoils.keys.max(initial=0)) + 1
    first_spoiled, last_needed = full(key_count, np.iinfo(np.int32).max), full(key_count)
    np.minimum.at(first_spoiled, spoils.keys, spoils.edits.astype(np.int32))
    np.maximum.at(last_needed, needs.keys, needs.edits.astype(np.int32))
    kept = needs.only(first_spoiled[needs.keys] < needs.edits), spoils.only(last_needed[spoils.keys] > spoils.edits)
    return Clash(*(Keyed(edits, keys.astype(np.int64) * count + number) for edits, keys in kept))


def _by_edit(pairs: Keyed, count: int) -> Groups:
    groups = Groups.by_row(pairs.edits, count)
    return Groups(groups.starts, pairs.keys[groups.rows])
