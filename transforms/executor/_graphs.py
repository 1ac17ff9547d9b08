"""What the passes on executor graphs share."""

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.derived.calls import FUNCTION
from graphstore.derived.forwarding import forwards
from graphstore.ir.arrays import NONE, Ints, Mask, ints, mask_of, spans, where
from graphstore.passes import Context
from graphstore.steps.editor import Ids
from graphstore.syntax.canonical import CONTROL

GRAPH = "tf_executor.graph"
ISLAND = "tf_executor.island"


def nodes_of(ir: Context, graphs: pl.DataFrame) -> pl.DataFrame:
    """The nodes of the graphs in the column `op`, in order."""
    nodes = ir.find("executor/graph-nodes")
    return nodes.filter(mask_of(ints(graphs, "op"), len(ir.tables.ops))[ints(nodes, "graph")])


def inner_graphs_first(ir: Context, nodes: pl.DataFrame) -> list[pl.DataFrame]:
    """The nodes in batches, in none of which one `graph` holds another."""
    batches = ir.innermost_first(nodes.filter("is_fetch").select(op="graph"))
    return [nodes.filter(pl.col("graph").is_in(graphs["op"].implode())) for graphs in batches]


def new_islands(ir: Context, places: pl.DataFrame) -> pl.DataFrame:
    """An empty island at each place: its `op` and its `control`."""
    return steps.insert(ir, "%control = tf_executor.island {}", places)


def controls(ir: Context, islands: Ids) -> Ints:
    return ir.tables.op_results.last(np.asarray(islands))


def contents(ir: Context, islands: Ids) -> pl.DataFrame:
    """Each `op` in each `island`, in order, without the yields."""
    tables, islands = ir.tables, np.asarray(islands)
    bodies = tables.entry_block(islands)
    counts = tables.block_ops.counts[bodies] - 1
    ops = tables.block_ops.rows[spans(tables.block_ops.starts[bodies], counts)]
    return pl.DataFrame({"op": ops, "island": np.repeat(islands, counts)}).cast(pl.Int32)


def first_ops(ir: Context, holders: Ids) -> Ints:
    return ir.tables.block_ops.nth(ir.tables.entry_block(np.asarray(holders)), 0)


def sizes(ir: Context, holders: Ids) -> Ints:
    """How many ops each holds, besides its terminator."""
    return ir.tables.block_ops.counts[ir.tables.entry_block(np.asarray(holders))] - 1


def wraps_one(ir: Context, islands: Ids) -> Mask:
    """Whether each island has one op, and yields just its results, in order."""
    wraps: Mask = sizes(ir, islands) == 1
    return wraps & forwards(ir.tables, first_ops(ir, islands), ir.terminators(islands))


def loose_islands(ir: Context, graphs: Ints | None = None) -> Ints:
    """The islands of the graphs, or all in reach, that don't wrap one op.

    Like `ir.has`, it costs no query, since mostly there are none.
    """
    layout = ir.tables.layout
    islands = where(ir.tables.named(ISLAND) & layout.within(ir.anchors))
    if graphs is not None:
        islands = islands[np.isin(layout.parent[islands], graphs)]
    islands = islands[~wraps_one(ir, islands)]
    return islands[np.argsort(layout.pre[islands])]


def control_operands(ir: Context, ops: Ids) -> pl.DataFrame:
    return ir.operands(ops).filter(pl.col("type") == CONTROL)


def sole_graphs(ir: Context, functions: Ids) -> Ints:
    """The graph that is the whole body of each function. One without a body is left out."""
    tables, functions = ir.tables, np.asarray(functions)
    functions = functions[tables.entry_block(functions) != NONE]
    graphs = first_ops(ir, functions)
    tables.refuse(
        functions[(sizes(ir, functions) != 1) | ~tables.named(GRAPH)[graphs]], f"must hold one {GRAPH} and nothing else"
    )
    return graphs


def module_functions(ir: Context) -> Ints:
    """The functions that stand directly in the modules that the pass runs on."""
    functions = ir.find("general/ops-named", names=[FUNCTION])
    return ints(functions.filter(np.isin(ir.tables.layout.parent[ints(functions, "op")], ir.anchors)), "op")


def require_export_form(ir: Context) -> None:
    """Raises unless every function is one graph, each of whose islands wraps one op."""
    tables, functions = ir.tables, ints(ir.find("general/ops-named", names=[FUNCTION]), "op")
    tables.refuse(
        functions[tables.region_blocks.counts[tables.op_regions.nth(functions, 0)] != 1],
        "must have a body of one block",
    )
    tables.refuse(loose_islands(ir, sole_graphs(ir, functions)), "must wrap one op, and yield just its results")


def islands_of(ir: Context, graphs: Ids) -> Ints:
    return ints(nodes_of(ir, pl.DataFrame({"op": graphs})).filter("is_island"), "op")


def wrap_each(ir: Context, ops: Ids) -> pl.DataFrame:
    """Puts an island around each op, where it stands. Returns the islands' `op` and `control`."""
    islands = new_islands(ir, pl.DataFrame({"anchor": ops}))
    steps.wrap(ir, pl.DataFrame({"op": ops, "holder": islands["op"]}), yield_unused=True)
    return islands


def new_holders(ir: Context, members: pl.DataFrame) -> pl.DataFrame:
    """Gives the islands (`op`) of each `anchor` an empty `holder` there, whose `control` takes the place of theirs."""
    places = members.select("anchor").unique(maintain_order=True)
    holders = new_islands(ir, places).select("control", holder="op", anchor=places["anchor"])
    members = members.join(holders, on="anchor", maintain_order="left")
    steps.replace_uses(ir, members.select(value=controls(ir, members["op"]), by="control"))
    return members


def absorb(ir: Context, members: pl.DataFrame) -> None:
    """Moves the ops of each island (`op`) into its `holder`, in order, and erases the island."""
    steps.wrap(ir, members)
    steps.inline_region(ir, members["op"])


def fill_empty(ir: Context, islands: Ints) -> Ints:
    """Gives each empty island an op that does nothing. Returns the islands that still don't wrap one op."""
    loose = islands[~wraps_one(ir, islands)]
    empty = sizes(ir, loose) == 0
    if empty.any():
        _populate(ir, pl.DataFrame({"op": ir.terminators(loose[empty])}))
    return np.compress(~empty, loose)


def split_islands(ir: Context, islands: Ints | None = None) -> None:
    """Leaves these islands, or all, wrapping one op each.

    The islands made from a larger one have no control operands, and the fetch no longer waits for it.
    """
    if islands is None:
        islands = ints(ir.find("general/ops-named", names=[ISLAND]), "op")
    for batch in ir.innermost_first(pl.DataFrame({"op": fill_empty(ir, islands)})):
        fetched = ir.operands(np.unique(ir.terminators(ir.tables.layout.parent[ints(batch, "op")])))
        waits = fetched.filter(pl.col("value").is_in(controls(ir, batch["op"])), pl.col("value").is_first_distinct())
        steps.erase_operands(ir, waits)
        ops = contents(ir, batch["op"])["op"]
        steps.inline_region(ir, batch["op"])
        wrap_each(ir, ops)


def _populate(ir: Context, yields: pl.DataFrame) -> None:
    """Puts a NoOp, an Identity or an IdentityN ahead of each yield, for its operands to pass through."""
    counts = ir.tables.op_uses.counts[ints(yields, "op")]
    names = np.array(["tf.NoOp", "tf.Identity", "tf.IdentityN"])[np.minimum(counts, 2)]
    made = steps.insert(ir, '"$name"() : () -> ()', yields.select(anchor="op", name=pl.Series(names, dtype=pl.String)))
    passed = ir.operands(yields["op"]).with_columns(through=np.repeat(ints(made, "op"), counts))
    steps.append_operands(ir, passed.select("value", op="through"))
    results = steps.add_results(ir, passed.select("type", op="through"))
    steps.set_operands(ir, passed.with_columns(value=results))
