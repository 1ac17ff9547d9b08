"""The bytes that values hold while ops run in the order of the text."""

from typing import NamedTuple

import numpy as np
import polars as pl

from graphstore.analytics.execution import Execution
from graphstore.analytics.frames import whole
from graphstore.analytics.roles import CALLS, ISLAND, WRAPPERS
from graphstore.analytics.skeleton import Amounts, owners
from graphstore.ir.arrays import Ints, arange, follow, full, ints, lookup, mask_of, rank_in_run, where
from graphstore.kernels.footprint import held_over_loops, running_totals

_VIEWS = (
    *("memref.cast", "memref.collapse_shape", "memref.expand_shape", "memref.reinterpret_cast"),
    *("memref.reshape", "memref.subview", "memref.transpose", "memref.view"),
)


class _Lives(NamedTuple):
    """Each buffer is held from one op to another, both included."""

    value: Ints
    start: Ints
    end: Ints
    size: Amounts


def curve(run: Execution, keep_arguments: bool) -> pl.DataFrame:
    steps, known, unsized = _along_the_steps(run, _lives(run, keep_arguments))
    return run.rows(
        steps,
        step=rank_in_run(run.entry[steps]).astype(np.int64) + 1,
        bytes=whole(np.where(unsized > 0, np.nan, known)),
        known_bytes=whole(known),
        unsized=unsized,
    )


def at_peak(run: Execution, keep_arguments: bool) -> pl.DataFrame:
    lives = _lives(run, keep_arguments)
    steps, known, unsized = _along_the_steps(run, lives)
    totals = pl.DataFrame({"entry": run.entry[steps], "known": known, "unsized": unsized}).with_row_index()
    for column in ("known", "unsized"):
        totals = totals.filter(pl.col(column) == pl.col(column).max().over("entry"))
    peaks = totals.unique("entry", keep="first")
    peak = full(len(run.entries))
    peak[ints(peaks, "entry")] = ints(peaks, "index")

    entry = run.entry[run.values.op[lives.value]]
    time = np.append(steps, -1)[peak[entry]]
    live = where((lives.start <= time) & (time <= lives.end))
    live = live[np.lexsort((-lives.size[live], entry[live]))]
    values, at = lives.value[live], peak[entry[live]]
    op, is_partial = run.values.op[values], mask_of(run.entry[steps[unsized > 0]], len(run.entries))
    return run.rows(
        np.where(run.values.is_result[values], op, run.ops.parent[op]),
        peak_bytes=whole(np.where(is_partial[entry[live]], np.nan, known[at])),
        known_peak_bytes=whole(known[at]),
        peak_line=run.reader.lines(run.unfolded.origin[steps[at]]),
        unsized=unsized[at],
        value=run.reader.value_names(run.values.id[_outside_islands(run)[values]]),
        type=pl.Series(run.values.types, dtype=pl.String).gather(run.values.type[values]),
        bytes=whole(lives.size[live]),
    )


def _outside_islands(run: Execution) -> Ints:
    """By value: the island's result that stands for it, and has a name in the text; or else itself."""
    (sources, targets), outer = run.flow.passed, arange(len(run.values))
    yielded = run.ops.named(ISLAND)[run.values.op[targets]] & (run.values.op[sources] > run.values.op[targets])
    outer[sources[yielded]] = targets[yielded]
    return outer


def _along_the_steps(run: Execution, lives: _Lives) -> tuple[Ints, Amounts, Ints]:
    """Each op that does work, the known bytes that are live while it runs, and how many values of unknown size."""
    steps = where(run.is_step)
    steps = steps[np.argsort(run.entry[steps], kind="stable")]
    known, unsized = (
        running_totals(lives.start, lives.end, amounts, len(run.ops))[steps]
        for amounts in (np.nan_to_num(lives.size), np.isnan(lives.size).astype(float))
    )
    return steps, known, unsized.astype(np.int64)


def _lives(run: Execution, keep_arguments: bool) -> _Lives:
    ops, values, skeleton = run.ops, run.values, run.flow.skeleton
    buffer, op = _buffers(run), values.op
    # The results of a loop or a choice take over from what its regions return.
    start = np.where(values.is_result & ops.is_seen_through[op], ops.last[op] + 1, op)
    end = np.where(values.is_result, ops.last[op], op - 1)
    if keep_arguments:
        given = where(~values.is_result & (ops.unit[op] == op - 1))
        end[given] = ops.last[op[given] - 1]
    # Calls and wrappers only pass values to and fro.
    is_passage = ops.is_seen_through & ops.named(*CALLS, *WRAPPERS)
    leaves_one = ops.is_terminator & lookup(
        is_passage | lookup(is_passage, ops.parent, False) & ops.is_callee, ops.parent, False
    )
    reads = ~(is_passage | leaves_one)[skeleton.user]
    reading = np.where(ops.is_seen_through, arange(len(ops)), ops.last)[skeleton.user[reads]]
    np.maximum.at(end, buffer[skeleton.operands.rows[reads]], reading)

    kept = where((buffer == arange(len(values))) & (start <= end) & (values.bytes != 0) & ~ops.is_in_reducer[op])
    loops = where(run.flow.is_loop | (~ops.is_seen_through & (ops.last > arange(len(ops)))))
    branches, blocks = owners(skeleton.successors), skeleton.successors.rows
    firsts, lasts = (
        np.append(loops + 1, blocks[blocks <= branches]),
        np.append(ops.last[loops], branches[blocks <= branches]),
    )
    return _Lives(kept, start[kept], held_over_loops(start[kept], end[kept], firsts, lasts), values.bytes[kept])


def _buffers(run: Execution) -> Ints:
    """By value: the one whose memory it is, behind islands, calls and views."""
    values, (sources, targets) = run.values, run.flow.passed
    buffer = arange(len(values))
    sole = np.bincount(targets, minlength=len(values))[targets] == 1
    buffer[targets[sole]] = sources[sole]
    operands = run.flow.skeleton.operands
    views = where(run.ops.named(*_VIEWS) & (operands.counts > 0) & (values.lists.counts[1::2] == 1))
    buffer[values.results(views).rows] = operands.nth(views, 0)
    return follow(buffer)
