from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.derived.calls import FUNCTION
from graphstore.derived.devices import completed_device
from graphstore.ir.arrays import NONE, Ints, ints, inverse, mask_of, spans, where
from graphstore.kernels.components import strong_components
from graphstore.kernels.levels import levels
from graphstore.kernels.ordering import stable_topological_order
from graphstore.passes import Context, Pass
from graphstore.syntax import canonical
from graphstore.transforms.general import _inlinable
from graphstore.transforms.general._symbols import HIDDEN, USES, discardable_symbols

_CALLS = "general/direct-calls"


@dataclass(frozen=True)
class InlineCalls(Pass):
    """Replaces calls by the bodies of their functions, callees first, and erases private functions left unused.

        func.func private @f(%y) { %0 = tf.Neg %y  return %0 }
        func.func @main(%x) { %r = call @f(%x) ... }            ->  func.func @main(%x) { %0 = tf.Neg %x ... }

    A call stays if its function is recursive, or holds an executor graph or an op of an unknown dialect; if its
    place can't take several blocks; or if inlining would copy a TensorFlow op that has a state of its own.
    """

    name = "inline-calls"
    anchor = "builtin.module"

    def run(self, ir: Context) -> None:
        ir.expect(HIDDEN, USES, _CALLS)
        tables, hidden = ir.tables, discardable_symbols(ir)
        is_function = tables.named(FUNCTION)
        hidden = hidden[is_function[hidden] & (tables.layout.last[hidden] > hidden)]
        uses = np.bincount(ints(ir.query(USES), "symbol"), minlength=len(tables.ops))
        movable = mask_of(hidden, len(uses)) & (uses == 1)

        calls = ir.find(_CALLS, calls=list(_inlinable.CALLS))
        calls = calls.with_columns(caller=tables.layout.nearest(is_function)[ints(calls, "op")])
        calls = calls.filter(pl.col("caller") != NONE, ~pl.col("caller").is_in(hidden[uses[hidden] == 0]))
        if len(calls):
            calls = calls.filter(_inlinable.allowed(tables, ints(calls, "op"), ints(calls, "function")))
        for batch in _callees_first(calls.with_columns(copied=~movable[ints(calls, "function")])):
            able = batch.filter(_inlinable.transplantable(ir.tables, batch))
            np.subtract.at(uses, ints(able, "function"), 1)
            if len(able):
                bodies = able.select("op", function=_own_copies(ir, able))
                _hand_down_devices(ir, bodies)
                steps.inline_calls(ir, bodies)
        steps.erase(ir, hidden[uses[hidden] == 0])


def _callees_first(calls: pl.DataFrame) -> list[pl.DataFrame]:
    """The calls of functions that aren't recursive, in batches whose callees have no calls left to inline."""
    functions, ends = np.unique(np.concatenate([calls["caller"], calls["function"]]), return_inverse=True)
    count, (callers, callees) = len(functions), np.split(ends, 2)
    components = strong_components(count, callers, callees)
    kept = ~mask_of(callers[components[callers] == components[callees]], count)[callees]
    rank = inverse(stable_topological_order(count, callers[kept], callees[kept]), count)
    callers, callees = rank[callers[kept]], rank[callees[kept]]
    batched = calls.filter(kept).with_columns(level=levels(count, callers, callees)[callees])
    return batched.sort("level", maintain_order=True).partition_by("level")


def _own_copies(ir: Context, calls: pl.DataFrame) -> Ints:
    """For each call, a function that it may use up."""
    functions, copied = ints(calls, "function").copy(), where(calls["copied"].to_numpy())
    functions[copied] = steps.copy_functions(ir, functions[copied])
    return functions


def _hand_down_devices(ir: Context, calls: pl.DataFrame) -> None:
    """The tf ops of a function that may span devices take from its call whatever their own device leaves open."""
    tables, layout = ir.tables, ir.tables.layout
    lowered = tables.named(*_inlinable.TF_CALLS) & _inlinable.marked(tables, "_lower_as_multi_device_function", "true")
    devices = tables.attribute("device").filter(pl.col("value").cat.starts_with('"')).cast({"op": pl.Int64})
    calls = calls.filter((lowered | tables.named(*_inlinable.PARTITIONED_CALLS))[ints(calls, "op")])
    calls = calls.join(devices.rename({"value": "outer"}), on="op")
    first, last = layout.pre[ints(calls, "function")], layout.last[ints(calls, "function")]
    ops = calls[np.repeat(np.arange(len(calls)), last - first)].select(
        "outer", op=layout.order[spans(first + 1, last - first)].astype(np.int64)
    )
    ops = ops.filter(_inlinable.of_dialect(tables, {"tf"})[ints(ops, "op")]).join(devices, on="op", how="left")
    completed = cache(_completed)
    values = pl.Series([completed(*pair) for pair in ops.select("value", "outer").rows()], dtype=pl.String)
    steps.set_attributes(ir, ops.select("op", name=pl.lit("device"), value=values).drop_nulls())


def _completed(own: str | None, outer: str) -> str | None:
    """From two string attributes, the one to give; None to leave the op as it is."""
    device = completed_device(canonical.unquote(own or '""'), canonical.unquote(outer))
    return None if device is None else canonical.quote(device)
