"""A rule is applied as if there were no islands. This puts them right afterwards."""

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import NONE, Ints, Mask, full, ints, lookup, mask_of, one_of, spans, where
from graphstore.ir.tables import Tables
from graphstore.kernels.bypass import bypassed
from graphstore.syntax.canonical import CONTROL

_ISLAND = "tf_executor.island"
_SWITCHES = ("tf_executor.Switch", "tf_executor._SwitchN")


def carriers(tables: Tables, ops: Ints, anchors: Ints) -> tuple[Ints, Ints]:
    """What to move, and next to what: islands, where an op is alone in one and its anchor is elsewhere."""
    parent, is_island = tables.layout.parent, tables.named(_ISLAND)
    has_two_ops = lookup(tables.block_ops.counts, ints(tables.ops, "block")[ops]) == 2
    whole = lookup(is_island, parent[ops], False) & has_two_ops & (parent[ops] != parent[anchors])
    beside_island = whole & lookup(is_island, parent[anchors], False)
    return np.where(whole, parent[ops], ops), np.where(beside_island, parent[anchors], anchors)


def settle_islands(editor: steps.Editor, before: Tables) -> None:
    islands = where(before.named(_ISLAND) & before.layout.live)
    islands = islands[editor.tables.layout.live[islands]]
    if not len(islands):
        return
    had, has = (tables.block_ops.counts[tables.entry_block(islands)] - 1 for tables in (before, editor.tables))
    _give_own_islands(editor, islands[(had == 1) & (has > 1)])
    _route_through_yields(editor)
    _drop_lost_outputs(editor, islands)
    _dissolve(editor, before, islands[(had > 0) & (has == 0)])


def _give_own_islands(editor: steps.Editor, crowded: Ints) -> None:
    """An island that wrapped one op keeps the last that it now holds. The others wait for what it waits for."""
    if not len(crowded):
        return
    tables = editor.tables
    bodies = tables.entry_block(crowded)
    counts = tables.block_ops.counts[bodies] - 2
    ops, owners = tables.block_ops.rows[spans(tables.block_ops.starts[bodies], counts)], np.repeat(crowded, counts)
    made = steps.insert(editor, "%control = tf_executor.island {}", pl.DataFrame({"anchor": owners, "origin": ops}))
    waits = editor.operands(owners).with_columns(op=np.repeat(ints(made, "op"), tables.op_uses.counts[owners]))
    is_used = mask_of(lookup(ints(tables.values, "op"), ints(tables.uses, "value")), len(tables.ops) + 1)[ops]
    unheard = made.select(op=owners, value="control").filter(~is_used)
    steps.append_operands(editor, pl.concat([waits.select("op", "value"), unheard], how="vertical_relaxed"))
    steps.wrap(editor, pl.DataFrame({"op": ops, "holder": made["op"]}), yield_unused=True)


def _route_through_yields(editor: steps.Editor) -> None:
    """Outside its island, a value goes by the island's result."""
    tables, layout = editor.tables, editor.tables.layout
    home = lookup(layout.parent, ints(tables.values, "op"))
    home = np.where(lookup(tables.named(_ISLAND), home, False), home, NONE)
    user, used = ints(tables.uses, "op"), ints(tables.uses, "value")
    inner = where(home[used] != NONE)
    inside = layout.contains(home[used[inner]], user[inner])
    if inside.all():
        return
    yields = inner[(layout.parent[user[inner]] == home[used[inner]]) & tables.named("tf_executor.yield")[user[inner]]]
    output = full(len(tables.values))
    output[used[yields]] = tables.op_results.at(home[used[yields]], ints(tables.uses, "index")[yields])
    strays = tables.uses[inner[~inside]]
    outputs = output[ints(strays, "value")]
    steps.set_operands(editor, strays.with_columns(value=outputs).filter(outputs != NONE))
    unyielded = np.unique(ints(strays, "value")[outputs == NONE])
    steps.yield_values(editor, pl.DataFrame({"op": home[unyielded], "value": unyielded}))


def _drop_lost_outputs(editor: steps.Editor, islands: Ints) -> None:
    """An island no longer gives what an erased op gave. Any use of that is found when the pass ends."""
    tables = editor.tables
    yielded = editor.operands(editor.terminators(islands))
    lost = yielded.filter(~lookup(tables.layout.live, tables.value_owner[ints(yielded, "value")], False))
    steps.erase_values(editor, tables.op_results.at(tables.layout.parent[ints(lost, "op")], ints(lost, "index")))
    steps.erase_operands(editor, lost)


def _dissolve(editor: steps.Editor, before: Tables, emptied: Ints) -> None:
    """Erases emptied islands. Their consumers wait for what they waited for; who waited for them, for all they used."""
    if not len(emptied):
        return
    value = ints(before.uses, "value")
    edges = pl.DataFrame(
        {
            "user": before.use_holder,
            "producer": ints(before.values, "op")[value],
            "is_control": one_of(before.values["type"], CONTROL)[value],
        }
    ).filter(pl.col("producer") != NONE)
    block = ints(before.ops, "block")
    edges = edges.filter(block[ints(edges, "user")] == block[ints(edges, "producer")])
    gone = mask_of(emptied, len(before.ops))
    gone &= ~_needed_in_control_flow(before, edges, gone)

    edges = edges.filter(gone[ints(edges, "user")] | gone[ints(edges, "producer")])
    edges = edges[np.argsort(before.layout.pre[ints(edges, "user")], kind="stable")]
    waiting, awaited = bypassed(ints(edges, "user"), ints(edges, "producer"), edges["is_control"].to_numpy(), gone)
    tables, emptied = editor.tables, where(gone)
    alive = tables.layout.live[waiting] & tables.layout.live[awaited]
    new = pl.DataFrame({"op": waiting[alive], "value": tables.op_results.last(awaited[alive])}).cast(pl.Int32)
    steps.append_operands(editor, new.join(tables.uses, on=["op", "value"], how="anti", maintain_order="left"))
    steps.erase_operands(editor, tables.uses.filter(pl.col("value").is_in(tables.op_results.last(emptied))))
    steps.inline_region(editor, emptied)


def _needed_in_control_flow(tables: Tables, edges: pl.DataFrame, emptied: Mask) -> Mask:
    """Islands that must stay, empty: a Switch's control doesn't tell its branches apart, nor do a Merge's inputs."""
    user, producer, is_control = ints(edges, "user"), ints(edges, "producer"), edges["is_control"].to_numpy()
    count = len(emptied)
    after_switch = mask_of(user[~is_control & tables.named(*_SWITCHES)[producer]], count)
    before_merge = mask_of(producer[~is_control & tables.named("tf_executor.Merge")[user]], count)
    awaited, waits = mask_of(producer[is_control], count), mask_of(user[is_control], count)
    in_chain = emptied[user] & emptied[producer]
    awaited[producer[in_chain]] = waits[user[in_chain]] = True
    return np.logical_or(after_switch & awaited, before_merge & waits)
