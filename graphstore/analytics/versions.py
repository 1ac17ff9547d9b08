"""Two sets of programs as one graph, in which equal structure has equal numbers on both sides."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from graphstore.analytics import fetching, roles
from graphstore.analytics.hashes import mixed, of_texts, summed
from graphstore.analytics.reading import Reader
from graphstore.analytics.skeleton import Ops, owners
from graphstore.ir.arrays import NONE, Ints, arange, full, ints, inverse, rank_in_run, where


@dataclass(frozen=True)
class Links:
    """From each op (`node`) to those that it is made of. A `port` tells the links of one op apart."""

    node: Ints
    other: Ints
    port: Ints


class Version:
    """The hashes are by op."""

    def __init__(self, reader: Reader) -> None:
        self.reader, self.skeleton = reader, reader.skeleton
        self.ops: Ops = reader.ops
        edges, self._attributes = reader.fetch(fetching.HAS_ATTRIBUTE), reader.fetch(fetching.ATTRIBUTES)
        numbers = ints(self._attributes, "attribute")
        self._attribute = inverse(numbers, numbers.max(initial=0) + 1)[ints(edges, "attribute")]
        self._attributed = reader.ops_at(edges)

    def attributes_of(self, ops: Ints) -> pl.DataFrame:
        """The `op`, `name` and `value` of their attributes."""
        rows = np.isin(self._attributed, ops)
        return self._attributes[self._attribute[rows]].select("name", "value", op=self._attributed[rows])

    def contexts(self, by_program: bool) -> Ints:
        """Ops can be the same only if their functions have one name, and with `by_program` their programs too."""
        units = where(self.ops.unit == arange(len(self.ops)))
        names = mixed(of_texts(self.reader.function_of(units)), of_texts(self.reader.program_of(units)) * by_program)
        return names[inverse(units, len(self.ops))[self.ops.unit]]

    @cached_property
    def name(self) -> Ints:
        return of_texts(self.ops.names)[self.ops.name]

    @cached_property
    def attributes(self) -> Ints:
        each = mixed(of_texts(self._attributes["name"]), of_texts(self._attributes["value"]))
        return summed(self._attributed, each[self._attribute], len(self.ops))

    @cached_property
    def block_number(self) -> Ints:
        """Which of its holder's blocks it is in."""
        number = full(len(self.ops), 0)
        number[self.ops.blocks.rows] = rank_in_run(owners(self.ops.blocks))
        return number[self.ops.block]

    @cached_property
    def _definitions(self) -> tuple[Ints, Ints]:
        """By value: the op that has it as a result or in a region, and a number for which of those it is."""
        values = self.skeleton.values
        place = np.where(values.is_result, 0, self.block_number[values.op] + 1).astype(np.int64)
        return np.where(values.is_result, values.op, self.ops.parent[values.op]), (place << 32) + values.index

    @cached_property
    def types(self) -> Ints:
        values, (definer, place) = self.skeleton.values, self._definitions
        return summed(definer, mixed(place, of_texts(values.types)[values.type]), len(self.ops))

    @cached_property
    def layout(self) -> Ints:
        """Of how many operands it has, where it branches to, and how its blocks are spread over its regions."""
        successors, regions = self.skeleton.successors, self.reader.fetch(fetching.LATER_REGIONS)
        branch = owners(successors)
        jumps = summed(branch, mixed(rank_in_run(branch), self.block_number[successors.rows]), len(self.ops))
        return mixed(self.skeleton.operands.counts, jumps, self.ops.blocks.counts) + summed(
            ints(regions, "op"), mixed(ints(regions, "region")), len(self.ops)
        )

    @cached_property
    def operands(self) -> Links:
        (definer, place), used, user = self._definitions, self.skeleton.operands.rows, self.skeleton.user
        # Control tokens are a set.
        index = np.where(self.skeleton.values.is_token[used], NONE, rank_in_run(user))
        return Links(user, definer[used], mixed(index, place[used]))

    @cached_property
    def shown_as(self) -> Ints:
        """By op: itself, but for the island and the yield around a single op, which stand for that op."""
        ops, shown = self.ops, arange(len(self.ops))
        islands = where(ops.named(roles.ISLAND) & (ops.last > shown))
        islands = islands[ops.last[islands + 1] + 1 == ops.last[islands]]
        shown[islands] = shown[ops.last[islands]] = islands + 1
        return shown
