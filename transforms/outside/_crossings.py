"""Plans which ops of a block go to the host together, and which values cross between device and host for them.

Mostly a group is one op. Ops that pass each other values of dynamic shape form one group, since the device could
learn such a shape only by running the host's ops itself.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from graphstore.ir.arrays import NONE, Ints, Mask, arange, full, ints, inverse, lookup, mask_of, run_starts, where
from graphstore.ir.tables import Tables
from graphstore.kernels.host_groups import host_groups
from graphstore.transforms.device._ops import RETURN
from graphstore.transforms.outside._types import dynamic_values, xla_values
from graphstore.transforms.outside._uses import refuse_use, uses_within

_RECEIVES = ("tf._XlaRecvAtHost", "tf._XlaRecvAtHostV2")
_SENDS = ("tf._XlaSendFromHost", "tf._XlaSendFromHostV2")


class Crossing(NamedTuple):
    values: pl.DataFrame
    """Each `value` that crosses for a `group`, with its `type`, in order."""
    uses: pl.DataFrame
    """Each `use` that takes its `value` from the crossing of a `group`."""


def grouped(tables: Tables, ops: Ints, on_host: Mask) -> pl.DataFrame:
    """Each `op`, given in the order of the text, with its `group`, and whether that is `dynamic`.

    A group is dynamic if a result of dynamic shape leaves it. As in TensorFlow, a last group that still waits for
    a user of such a result is left out, and stays on the device.
    """
    flows, places = _flows(tables, ops, on_host).filter("dynamic"), inverse(ops, len(tables.ops))
    tying = flows.filter("xla", ~pl.col("returned"))
    producers, users = places[ints(tying, "op")], places[ints(tying, "user")]
    needed_until = arange(len(ops))
    np.maximum.at(needed_until, producers, np.where(users == NONE, len(ops), users))
    ends = mask_of(producers[~tying["on_host"].to_numpy()], len(ops))
    takes_dynamic = tables.layout.holding(ints(tables.uses, "op")[dynamic_values(tables)[ints(tables.uses, "value")]])
    opens_block = run_starts(ints(tables.ops, "block")[ops])
    groups, complete = host_groups(opens_block | ~takes_dynamic[ops], ends, needed_until)

    stranded = groups[np.append(opens_block[1:], True) & ~complete]
    sources = groups[places[ints(flows, "op")]]
    dynamic = sources[sources != lookup(groups, places[ints(flows, "user")])]
    members = pl.DataFrame({"op": ops, "group": groups, "dynamic": mask_of(dynamic, len(ops))[groups]})
    return members.filter(~mask_of(stranded, len(ops))[groups]).with_columns(pl.col("group").rle_id().cast(pl.Int32))


def to_device(tables: Tables, members: pl.DataFrame, on_host: Mask, born: Ints) -> Crossing:
    """The results that the device needs, or a later op of the host in order to know a shape.

    Those of one op are in the order of MLIR's use lists: the user that was `born` last counts first.
    """
    group = _by_op(tables, members, "group")
    holder = tables.layout.nearest(group != NONE)
    flows = _flows(tables, ints(members, "op"), on_host)
    ops, users = ints(flows, "op"), ints(flows, "user")
    flows = flows.with_columns(
        group=group[ops],
        pre=tables.layout.pre[ops],
        born=born[users],
        within=lookup(group, holder[users]) == group[ops],
        in_dynamic=_by_op(tables, members, "dynamic")[ops] > 0,
        asks=~on_host[users] | _have_dynamic_results(tables)[users],
    ).filter(group[users] != group[ops])

    wanted = flows.with_columns(pl.col("result").min().over("op", "user"))
    wanted = wanted.filter("xla", ~pl.col("returned"), pl.col("asks") | pl.col("in_dynamic"))
    wanted = wanted.sort("pre", "result", "born", "user", "index", descending=[False, False, True, True, False])
    values = wanted.unique("value", keep="first", maintain_order=True)
    values = values.select("group", "value", shaping=pl.col("dynamic").any().over("group"))
    uses = flows.join(values.drop("group"), on="value").filter(~pl.col("within"), pl.col("asks") | pl.col("shaping"))
    ends = tables.layout.pre[ints(members.unique("group", keep="last", maintain_order=True), "op")]
    early = uses.filter(tables.layout.pre[ints(uses, "user")] < ends[ints(uses, "group")])
    refuse_use(tables, early.with_columns(op="user"), "needs {value} while the host still works on a dynamic shape")
    return Crossing(_typed(tables, values), uses.select("use", "group", "value"))


def to_host(tables: Tables, members: pl.DataFrame, on_host: Mask, clusters: Ints) -> Crossing:
    """The operands that the device makes or, for a dynamic group, all.

    Ops whose results are static share an operand of static shape with the first group of their block to receive it.
    """
    layout, uses = tables.layout, uses_within(tables, ints(members, "op"))
    ops, users, values = (ints(uses, column) for column in ("op", "user", "value"))
    group, producers, block = (
        _by_op(tables, members, "group"),
        ints(tables.values, "op")[values],
        ints(tables.ops, "block"),
    )
    cluster = layout.nearest(mask_of(clusters, len(group)))
    on_device = lookup(cluster, np.where(on_host | tables.named(*_RECEIVES), NONE, arange(len(group))))
    from_device = (lookup(on_device, producers) == cluster[ops]) | (ints(tables.values, "block")[values] == block[ops])
    from_device &= ~tables.named(*_RECEIVES, *_SENDS)[users]
    dynamic = _by_op(tables, members, "dynamic")[ops] > 0
    uses = uses.with_columns(
        group=group[ops],
        block=block[ops],
        dynamic=dynamic,
        needs=xla_values(tables)[values] & np.where(dynamic, lookup(group, producers) != group[ops], from_device),
        shares=(users == ops) & ~dynamic_values(tables)[values] & ~_have_dynamic_results(tables)[users],
        hosted=layout.within(ints(members, "op"))[tables.value_owner[values]],
    )

    first = pl.col("group").filter("needs").min().over("block", "value")
    uses = uses.with_columns(first=first).drop_nulls("first")
    uses = uses.with_columns(shares=pl.col("shares") & (pl.col("group") > pl.col("first")))
    crossing = uses.filter("needs", ~pl.col("shares")).unique(["group", "value"], keep="first", maintain_order=True)
    uses = uses.with_columns(group=pl.when("shares").then("first").otherwise("group"))
    _refuse_clashes(tables, uses, crossing)
    return Crossing(_typed(tables, crossing.select("group", "value")), uses.select("use", "group", "value"))


def _refuse_clashes(tables: Tables, uses: pl.DataFrame, crossing: pl.DataFrame) -> None:
    """TensorFlow fails where a dynamic group needs a value to cross that the host has without that."""
    unsent = uses.join(crossing, on=["group", "value"], how="anti", maintain_order="left")
    unsent = unsent.filter(pl.col("group") < pl.col("first"))
    held = uses.filter("dynamic", "needs", pl.col("shares") | pl.col("hosted"))
    refuse_use(tables, held, "makes a dynamic shape, so it needs {value} from the device, not the host")
    refuse_use(tables, unsent, "uses {value} before the host receives it to make a dynamic shape")


def _flows(tables: Tables, ops: Ints, on_host: Mask) -> pl.DataFrame:
    """Each `use` of a `result` of an `op`, as the operand `index` of a `user`."""
    producers = ints(tables.values, "op")[ints(tables.uses, "value")]
    uses = where(lookup(mask_of(ops, len(tables.ops)), producers, False))
    flows, parent = tables.uses[uses].rename({"op": "user"}), tables.layout.parent
    users, values = ints(flows, "user"), ints(flows, "value")
    return flows.with_columns(
        use=uses,
        op=producers[uses],
        result=ints(tables.values, "index")[values],
        dynamic=dynamic_values(tables)[values],
        xla=xla_values(tables)[values],
        on_host=on_host[users],
        returned=tables.named(RETURN)[users] & (parent[users] == parent[producers[uses]]),
    )


def _by_op(tables: Tables, members: pl.DataFrame, column: str) -> Ints:
    cells = full(len(tables.ops))
    cells[ints(members, "op")] = ints(members, column)
    return cells


def _have_dynamic_results(tables: Tables) -> Mask:
    return mask_of(ints(tables.values, "op")[dynamic_values(tables)], len(tables.ops) + 1)[:-1]


def _typed(tables: Tables, values: pl.DataFrame) -> pl.DataFrame:
    return values.with_columns(tables.values["type"].gather(values["value"]))
