"""The runs of some functions, op by op, with their calls unfolded."""

import polars as pl

from graphstore.analytics.calls import Calls
from graphstore.analytics.flow import Flow
from graphstore.analytics.reading import Reader
from graphstore.analytics.unfolding import unfolded
from graphstore.ir.arrays import Ints, inverse, mask_of


class Execution:
    def __init__(self, reader: Reader, program: str | None, function: str | None) -> None:
        self.reader, self.calls = reader, Calls(reader)
        self.entries = self.calls.chosen(program, function)
        self.unfolded = unfolded(reader.skeleton, self.calls, self.entries)
        self.flow = Flow(self.unfolded.skeleton)
        self.ops, self.values = self.unfolded.skeleton.ops, self.unfolded.skeleton.values
        self.entry = inverse(self.entries, len(reader.ops))[self.unfolded.entry]
        """By op: its place in `entries`."""
        # A module that only declares things has no run of its own.
        has_values = mask_of(self.entry[self.values.op], len(self.entries))
        self.is_step = self.ops.is_step & (has_values | reader.ops.is_function[self.entries])[self.entry]

    def rows(self, ops: Ints, **columns: pl.Series | Ints) -> pl.DataFrame:
        """For each op: its `program` and `entry`, these columns, and where it stands in the source."""
        entry = self.entry[ops]
        run = pl.DataFrame(
            {"program": self.reader.program_of(self.entries), "entry": self.reader.function_of(self.entries)}
        )
        return run[entry].hstack(pl.DataFrame(columns)).hstack(self.reader.described(self.unfolded.origin[ops]))
