from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import NONE, Ints, codes, intern, ints, lookup, mask_of, where
from graphstore.ir.tables import TEXT
from graphstore.kernels.chains import linked_classes
from graphstore.kernels.reachability import reachable
from graphstore.passes import Context, Pass, option
from graphstore.transforms.executor._composite import device_of_copy
from graphstore.transforms.executor._effects import ACCESSES, accesses_of
from graphstore.transforms.executor._graphs import (
    ISLAND,
    control_operands,
    controls,
    first_ops,
    islands_of,
    require_export_form,
)

_LINK = "tensor<i32>"
_IDENTITY = '%output, %control = tf_executor.island wraps "tf.Identity"(%argument) : ($argument) -> $argument'
_ONE = f'%one, %control = tf_executor.island wraps "tf.Const"() <{{value = dense<1> : {_LINK}}}> : () -> {_LINK}'


@dataclass(frozen=True)
class ConvertControlToDataOutputs(Pass):
    """Lets a loop's iterations overlap, by turning its body's control outputs into one loop variable for each chain.

        func.func @body(%v, %x) {                          func.func @body(%v, %x, %link) {
                                                             %a, %start = island wraps "tf.Identity"(%link)
          %0 = island wraps "tf.AssignVariableOp"(%v, %x)    %0 = island(%start) wraps "tf.AssignVariableOp"(%v, %x)
                                                       ->    %end, %1 = island(%0) wraps "tf.Identity"(%link)
          fetch %v, %x, %0                                   fetch %v, %x, %end

    A chain is the ops on resources that some op touches together. A body with an op of unknown effects stays.
    It fails unless each function is one graph whose islands wrap one op each.
    """

    name = "tf-executor-convert-control-to-data-outputs"
    anchor = "builtin.module"

    composite_tpuexecute_side_effects: bool = option(False, "Gives each device of a composite variable its own chain.")

    def run(self, ir: Context) -> None:
        ir.expect("executor/graph-nodes", "executor/while-loops", ACCESSES)
        require_export_form(ir)
        if not ir.has("tf.While"):
            return
        loops = ir.find("executor/while-loops").cast(pl.Int32)
        bodies = np.setdiff1d(loops["body"], loops["cond"])
        bodies = bodies[np.isin(ir.tables.layout.parent[bodies], ir.anchors)]
        fetches = ir.terminators(first_ops(ir, bodies))
        bodies = bodies[np.isin(fetches, control_operands(ir, fetches)["op"])]
        if not len(bodies):
            return
        accesses = self._accesses(ir, bodies)
        blocked = accesses.filter(pl.col("resource") == NONE, pl.col("device").is_null())["body"]
        bodies, members = (
            np.setdiff1d(bodies, blocked),
            _chains(accesses.filter(~pl.col("body").is_in(blocked.implode()))),
        )
        if not len(bodies):
            return
        chains = members.select("body", "chain").unique(maintain_order=True)
        changed = loops.filter(pl.col("body").is_in(bodies))
        _require_own_functions(ir, loops, chains)

        awaited = _drop_control_outputs(ir, ir.terminators(first_ops(ir, bodies)))
        _link(ir, chains, members.with_columns(awaited=np.isin(ints(members, "island"), awaited)))
        _extend_loops(ir, changed, chains)

    def _accesses(self, ir: Context, bodies: Ints) -> pl.DataFrame:
        """What each `island` of each `body` touches, in order. A fresh resource ties no iterations together."""
        parent, pre = ir.tables.layout.parent, ir.tables.layout.pre
        found = accesses_of(ir, first_ops(ir, islands_of(ir, first_ops(ir, bodies)))).filter(~pl.col("fresh"))
        ops = ints(found, "op")
        device = device_of_copy(ir, found) if self.composite_tpuexecute_side_effects else pl.lit(None, pl.String)
        found = found.with_columns(device=device, island=parent[ops], body=parent[parent[parent[ops]]], pre=pre[ops])
        return found.sort("pre", "resource")


def _chains(accesses: pl.DataFrame) -> pl.DataFrame:
    """Each `island` with its `body` and its `chain`, by chain and then by resource."""
    items = intern(ints(accesses, "body"), ints(accesses, "resource"), codes(accesses["device"].cast(TEXT)))
    leader, place = linked_classes(ints(accesses, "island"), items)
    members = accesses.select("body", "island", chain=leader[items], place=place[items])
    return members.sort("chain", "place", maintain_order=True).unique("island", keep="first", maintain_order=True)


def _require_own_functions(ir: Context, loops: pl.DataFrame, chains: pl.DataFrame) -> None:
    """Raises if a function that gains arguments has a user that wouldn't pass them."""
    count = len(ir.tables.ops)
    gained = np.bincount(ints(chains, "body"), minlength=count)
    pairs = loops.select("body", "cond").unique()
    np.add.at(gained, ints(pairs, "cond"), gained[ints(pairs, "body")])
    passed = np.zeros(count, dtype=np.int64)
    passed[ints(loops, "op")] = gained[ints(loops, "body")]
    users = ir.find("general/function-uses")
    ir.tables.refuse(
        users["op"].filter(passed[ints(users, "op")] != gained[ints(users, "function")]),
        "shares a function with a loop that needs it to take more arguments",
    )


def _drop_control_outputs(ir: Context, fetches: Ints) -> Ints:
    """Also erases the NoOps that only gathered them. Returns the nodes that they stood for."""
    tables, count = ir.tables, len(ir.tables.ops)
    nodes = tables.block_ops.of(ints(tables.ops, "block")[fetches])
    islands = nodes[tables.named(ISLAND)[nodes]]
    is_join = mask_of(islands[tables.named("tf.NoOp")[first_ops(ir, islands)]], count)
    waits = control_operands(ir, nodes)
    users, producers = ints(waits, "op"), ints(tables.values, "op")[ints(waits, "value")]
    is_fetch, joins = mask_of(fetches, count), lookup(is_join, producers, False)
    staying = ~is_fetch & ~mask_of(producers[joins], count)
    erased = is_join & ~reachable(count, users[joins], producers[joins], where(staying))
    steps.erase_operands(ir, waits.filter(is_fetch[users]))
    steps.erase(ir, where(erased))
    return np.compress((is_fetch | erased)[users], producers)


def _link(ir: Context, chains: pl.DataFrame, members: pl.DataFrame) -> None:
    """Gives each chain an argument that its islands wait for, and a result that waits for the `awaited` ones."""
    if not len(chains):
        return
    bodies = ints(chains, "body")
    graphs = first_ops(ir, bodies)
    fetches = ir.terminators(graphs)
    arguments = steps.add_arguments(ir, pl.DataFrame({"block": ir.tables.entry_block(bodies), "type": _LINK}))
    places = pl.DataFrame({"argument": arguments, "block": ir.tables.entry_block(graphs)})
    starts = steps.insert(ir, _IDENTITY, places.with_columns(side=pl.lit("start")))
    ends = steps.insert(ir, _IDENTITY, places.select("argument", anchor=fetches))

    members = members.join(
        chains.select("chain", start=starts["control"], end=ends["op"]), on="chain", maintain_order="left"
    )
    awaited = members.filter("awaited")
    waits = [
        members.select(op="island", value="start"),
        awaited.select(op="end", value=controls(ir, awaited["island"])),
    ]
    steps.append_operands(ir, pl.concat(waits))
    results = steps.yield_values(ir, pl.DataFrame({"op": graphs, "value": ends["output"]}))
    steps.append_operands(ir, pl.DataFrame({"op": ir.terminators(bodies), "value": results}))
    steps.extend_signatures(ir, np.unique(bodies))


def _extend_loops(ir: Context, loops: pl.DataFrame, chains: pl.DataFrame) -> None:
    """Starts each chain of each loop with a constant."""
    islands = ir.tables.layout.parent[ints(loops, "op")]
    ir.tables.refuse(loops["op"].filter(~ir.tables.named(ISLAND)[islands]), "must stand directly in an island")
    ones = steps.insert(ir, _ONE, pl.DataFrame({"anchor": islands}))
    links = loops.with_columns(island=islands, value=ones["one"]).join(chains, on="body", maintain_order="left")
    if len(links := links.with_columns(type=pl.lit(_LINK))):
        steps.append_operands(ir, links)
        steps.yield_values(ir, links.select(op="island", value=steps.add_results(ir, links)))
        conditions = links.unique(["cond", "chain"], maintain_order=True)
        steps.add_arguments(ir, conditions.select("type", block=ir.tables.entry_block(ints(conditions, "cond"))))
        steps.extend_signatures(ir, conditions["cond"].unique())
