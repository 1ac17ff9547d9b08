"""Variables on a composite device, which have a copy on each of its devices."""

import numpy as np
import polars as pl

from graphstore.derived.calls import CALLS, callees, first_argument
from graphstore.derived.resources import argument_attributes, handle_mask
from graphstore.ir.arrays import NONE, Ints, Mask, ints, where
from graphstore.kernels.reachability import reachable
from graphstore.passes import Context
from graphstore.syntax import canonical
from graphstore.transforms.executor._graphs import GRAPH, ISLAND

_EXECUTE = "tf.TPUExecuteAndUpdateVariables"


def device_of_copy(ir: Context, accesses: pl.DataFrame) -> pl.Series:
    """For each `op` and `resource`: the op's device if it touches just that device's copy, and otherwise null."""
    tables, composite, ops = ir.tables, _composite_values(ir), ints(accesses, "op")
    own_copy = np.isin(ops, _composite_programs(ir, ops, composite))
    if composite.any():
        handles = ir.query("executor/handles")
        own_copy |= np.isin(ints(accesses, "resource"), ints(handles, "resource")[composite[ints(handles, "value")]])
    devices = accesses.filter(own_copy).select("op").unique().join(tables.attribute("device"), on="op")
    found = accesses.select("op").join(devices, on="op", how="left", maintain_order="left")
    return found["value"].cast(pl.String).set(pl.Series(~own_copy), None)


def _composite_values(ir: Context) -> Mask:
    """By value: whether it comes from an argument marked as composite."""
    tables, marked = ir.tables, ints(argument_attributes(ir.tables, "tf._composite_device"), "value")
    live = tables.layout.live
    casts, held = where(tables.named("tf.Cast") & live), ir.results(where(tables.named(GRAPH, ISLAND) & live))
    calls = callees(tables)
    calls = calls.filter(tables.named(*CALLS, "tf.While")[ints(calls, "op")])
    passed = ir.operands(calls["op"].unique()).join(calls, on="op")
    index = ints(passed, "index") - first_argument(tables, ints(passed, "op"))
    flows = [
        (tables.operand(casts, 0), tables.op_results.nth(casts, 0)),
        (tables.operand(ir.terminators(held["op"]), ints(held, "index")), ints(held, "value")),
        (ints(passed, "value"), tables.block_arguments.nth(tables.entry_block(ints(passed, "function")), index)),
    ]
    sources, targets = (np.concatenate(ends) for ends in zip(*flows, strict=True))
    real = (sources != NONE) & (targets != NONE)
    return reachable(len(tables.values), sources[real], targets[real], marked)


def _composite_programs(ir: Context, ops: Ints, composite: Mask) -> Ints:
    """The TPU programs among the ops that read or update all their composite variables, and no others."""
    programs = np.unique(ops[ir.tables.named(_EXECUTE)[ops]])
    lists = (ir.tables.attribute_of(programs, f"device_var_{kind}_indices", '""') for kind in ("reads", "updates"))
    listed = {
        (op, canonical.integer(item))
        for texts in lists
        for op, text in zip(programs.tolist(), texts, strict=True)
        for item in canonical.elements(text)
    }
    handles = ir.operands(programs)
    handles = handles.filter(handle_mask(ir.tables)[ints(handles, "value")]).select("op", "index", "value")
    return np.setdiff1d(
        programs, [op for op, index, value in handles.rows() if ((op, index) in listed) != composite[value]]
    )
