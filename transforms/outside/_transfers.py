"""Moves the marked ops of some blocks to the host, and passes values to and from them."""

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import Ints, ints
from graphstore.passes import Context
from graphstore.transforms.outside import _mapping
from graphstore.transforms.outside._channels import key_of, receive, send
from graphstore.transforms.outside._crossings import Crossing, grouped, to_device, to_host
from graphstore.transforms.outside._host_functions import attach_host_functions
from graphstore.transforms.outside._twins import IF

_HOST_COMPUTE = '"tf._XlaHostComputeMlir"() <{host_mlir_module = "", recv_key = "", send_key = ""}> : () -> ()'
_RESULTS_KEY = "host_compute_channel_#_retvals"
_OPERANDS_KEY = (
    pl.when("is_branch").then(pl.lit("if_predicate_channel_#")).otherwise(pl.lit("host_compute_channel_#_args"))
)


def move_to_host(ir: Context, blocks: pl.DataFrame, marked: Ints, born: Ints) -> list[pl.DataFrame]:
    """Moves the `marked` ops of each `block` before its `anchor`. Returns the keys that their channels need.

    The rows also have the columns of their cluster. No block may lie in another.
    """
    tables, layout = ir.tables, ir.tables.layout
    ops = marked[np.isin(ints(tables.ops, "block")[marked], blocks["block"])]
    if not len(ops):
        return []
    members = grouped(tables, ops[np.argsort(layout.pre[ops])], layout.within(marked))
    if not len(members):
        return []
    groups = members.group_by("group", maintain_order=True).agg(first=pl.first("op"), last=pl.last("op"))
    groups = groups.with_columns(tables.ops["block"].gather(groups["last"]))
    groups = groups.join(blocks.drop("op"), on="block", maintain_order="left")
    outputs = to_device(tables, members, layout.within(marked), _with_new_ops(ir, born))

    # The device's ends come first, since what one gives back may be what a later group must receive.
    computes = steps.insert(ir, _HOST_COMPUTE, groups.select(anchor="last"))["op"]
    groups = groups.with_columns(compute=computes, turn=pl.col("turn") + pl.col("group") + 1)
    results = steps.add_results(ir, outputs.values.select("type", op=computes.gather(outputs.values["group"])))
    _redirect(ir, outputs, results)
    inputs = to_host(ir.tables, members, ir.tables.layout.within(marked), ints(blocks, "cluster"))
    steps.append_operands(ir, inputs.values.select("value", op=computes.gather(inputs.values["group"])))

    steps.move(ir, members.select("op", anchor=groups["anchor"].gather(members["group"])))
    alone = (ints(groups, "first") == ints(groups, "last")) & (ir.tables.op_uses.counts[computes.to_numpy()] == 1)
    groups = groups.with_columns(is_branch=alone & tables.named(IF)[ints(groups, "last")], origin="last")
    receiving, to_receive = _ends(groups.with_columns(anchor="first", side=pl.lit("before")), inputs)
    receives, received = receive(ir, receiving, to_receive)
    _redirect(ir, inputs, received)
    sending, to_send = _ends(groups.with_columns(anchor="last", side=pl.lit("after")), outputs)
    sends = send(ir, sending, to_send)

    shaping = members.join(outputs.values.filter("shaping"), on="group", how="semi", maintain_order="left")
    attach_host_functions(ir, shaping, inputs.values.with_columns(value=received), outputs.values, computes)
    steps.drop_attributes(ir, members["op"], "device")

    is_used = pl.col("group").is_in(pl.concat([receiving["group"], sending["group"]]).implode())
    steps.erase(ir, groups.filter(~is_used)["compute"])
    groups = groups.filter(is_used)
    _mapping.shard(ir, groups.filter("mapped"))
    return [
        key_of(groups, groups["compute"], "send_key", _OPERANDS_KEY),
        key_of(groups, groups["compute"], "recv_key", _RESULTS_KEY),
        key_of(receiving, receives, "key", _OPERANDS_KEY),
        key_of(sending, sends, "key", _RESULTS_KEY),
    ]


def _with_new_ops(ir: Context, born: Ints) -> Ints:
    """An op that the pass made is younger than all others, and as old as its parent among its like."""
    parents = ir.tables.layout.parent[len(born) :]
    return np.append(born, len(born) + born[np.minimum(parents, len(born) - 1)])


def _ends(groups: pl.DataFrame, crossing: Crossing) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The groups for which anything crosses, and the values, each with the `place` of its group among those."""
    values = crossing.values.with_columns(place=pl.col("group").rle_id())
    return groups[values["group"].unique(maintain_order=True)], values


def _redirect(ir: Context, crossing: Crossing, crossed: Ints) -> None:
    steps.redirect(ir, crossing.uses.join(crossing.values.with_columns(by=crossed), on=["group", "value"]))
