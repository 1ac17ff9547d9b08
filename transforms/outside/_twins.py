"""The host's twin of a branch or loop on the device, which takes the same turns and holds the marked ops."""

from typing import NamedTuple

import polars as pl

from graphstore import steps
from graphstore.ir.arrays import Ints, ints
from graphstore.passes import Context
from graphstore.transforms.outside._channels import key_of, receive

IF, WHILE = "tf.IfRegion", "tf.WhileRegion"

_TWIN = """"$name"() <{$properties is_stateless = false}> ({
  "tf.Yield"() : () -> ()
}, {
  "tf.Yield"() : () -> ()
}) {_xla_outside_compilation = "temp"} : () -> ()"""
_CONDITION = '"tf.XlaSendToHost"(%value) <{key = ""}> : ($value) -> ()'
_CONDITION_KEY = "while_condition_channel_#"


class Twins(NamedTuple):
    ops: Ints
    blocks: pl.DataFrame
    """For each `block` of an `op` on the device, the `anchor` in its twin before which its marked ops go."""
    keys: list[pl.DataFrame]


def make_twins(ir: Context, flow: pl.DataFrame) -> Twins:
    """Puts a twin ahead of each `op`. The rows have the columns of outside/control-flow, and those of their cluster."""
    is_loop = pl.col("name") == WHILE
    names = [pl.format(f"{name} = {{}}, ", name) for name in ("_then_func_name", "_else_func_name")]
    iterations = pl.format("parallel_iterations = {}, ", pl.col("parallel_iterations").fill_null("10 : i64"))
    properties = pl.when(is_loop).then(iterations).otherwise(pl.concat_str(names, ignore_nulls=True))
    twins = steps.insert(ir, _TWIN, flow.select("name", anchor="op", properties=properties))["op"]
    steps.set_attributes(ir, flow.select("op", name=pl.lit("is_stateless"), value=pl.lit("false")))
    flow = flow.with_columns(twin=twins)

    branches = flow.filter(~is_loop)
    steps.append_operands(ir, branches.select(op="twin", value=ir.tables.operand(ints(branches, "op"), 0)))
    keys = _pass_conditions(ir, loops) if len(loops := flow.filter(is_loop)) else []

    tables, blocks = ir.tables, []
    for region in (0, 1):
        anchors = tables.block_ops.nth(tables.entry_block(ints(flow, "twin"), region), 0)
        blocks.append(flow.with_columns(block=tables.entry_block(ints(flow, "op"), region), anchor=anchors))
    return Twins(twins.to_numpy(), pl.concat(blocks), keys)


def _pass_conditions(ir: Context, loops: pl.DataFrame) -> list[pl.DataFrame]:
    """The twin of a loop goes on for as long as the device says so."""
    endings, twin_endings = ir.terminators(loops["op"]), ir.terminators(loops["twin"])
    conditions = ir.operands(endings).filter(index=0).with_row_index("place")
    sends = steps.insert(ir, _CONDITION, conditions.select("value", anchor="op", origin=loops["op"]))["op"]
    places = loops.with_columns(anchor=twin_endings, side=pl.lit("before"), origin="op")
    receives, received = receive(ir, places, conditions)
    steps.append_operands(ir, pl.DataFrame({"op": twin_endings, "value": received}))
    return [key_of(loops, ops, "key", _CONDITION_KEY) for ops in (sends, receives)]
