"""A slice as a function of its own."""

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.analytics import roles
from graphstore.derived.calls import FUNCTION
from graphstore.derived.symbols import references
from graphstore.errors import Error
from graphstore.ir.arrays import NONE, Ints, Mask, ints, inverse, lookup, mask_of, one_of, where
from graphstore.ir.combine import select
from graphstore.ir.tables import Tables
from graphstore.kernels.reachability import reachable
from graphstore.syntax.canonical import CONTROL
from graphstore.verify import verify

_TOKEN = "!tf_executor.token"
_BODY = '"slice.body"() ({ "func.return"() : () -> () }) : () -> ()'
_GRAPH = '"tf_executor.graph"() ({ "tf_executor.fetch"() : () -> () }) : () -> ()'


def extracted(tables: Tables, seeds: Ints, *, forward: bool, control: bool) -> Tables:
    """The seeds' programs, with a function for each block that has seeds, and the symbols that those refer to.

    An op with regions, or a call, is taken whole. What the slice uses from outside becomes an argument.
    """
    if not len(seeds):
        raise Error("the query returned no ops, so there is nothing to extract")
    layout, block = tables.layout, ints(tables.ops, "block")
    starts = _outermost(tables, seeds)
    is_end = mask_of(tables.block_ops.last(block[starts]), len(block))
    is_member = _closure(tables, starts, forward, control)
    outputs = _outputs(tables, mask_of(starts, len(block)), is_member, is_end, forward, control)

    homes = np.unique(block[starts])
    editor, functions = steps.Editor(tables), layout.nearest(tables.named(FUNCTION))[tables.block_owner[homes]]
    bodies = _rebuilt(editor, homes, functions, where(is_member & ~is_end), outputs)
    steps.isolate(editor, bodies)
    made = steps.outline(editor, pl.DataFrame({"op": bodies, "anchor": functions, "name": "slice"}))
    _erase_the_rest(editor, ints(made, "op"))
    sliced = select(editor.finish(), np.unique(layout.program[seeds]).tolist())
    verify(sliced)
    return sliced


def _outermost(tables: Tables, seeds: Ints) -> Ints:
    """The op that is or holds each seed in the body of its function, or in that function's executor graph."""
    layout = tables.layout
    functions = lookup(layout.nearest(tables.named(FUNCTION)), layout.parent[seeds])
    tables.refuse(seeds[functions == NONE], "is not inside a func.func, so no function can be made of its slice")
    depth = layout.depth[functions] + 1
    return layout.ancestor_at(seeds, depth + tables.named(roles.GRAPH)[layout.ancestor_at(seeds, depth)])


def _closure(tables: Tables, starts: Ints, forward: bool, control: bool) -> Mask:
    value, users = ints(tables.uses, "value"), tables.use_holder
    producers, block = ints(tables.values, "op")[value], ints(tables.ops, "block")
    kept = (producers != NONE) & (block[producers] == block[users])
    kept &= control | ~one_of(tables.values["type"], CONTROL)[value]
    # The two ends of a loop's back edge go together.
    paired = kept & one_of(tables.values["type"], _TOKEN)[value]
    sources, targets = (producers, users) if forward else (users, producers)
    edges = np.append(sources[kept], targets[paired]), np.append(targets[kept], sources[paired])
    return reachable(len(block), *edges, starts)


def _outputs(
    tables: Tables, is_start: Mask, is_member: Mask, is_end: Mask, forward: bool, control: bool
) -> pl.DataFrame:
    """Each `value` that the slice of a `block` gives: data first, and then tokens that keep effects alive."""
    value, users, producers = ints(tables.uses, "value"), tables.use_holder, ints(tables.values, "op")
    is_control = one_of(tables.values["type"], CONTROL)
    is_data, is_made = ~is_control & ~one_of(tables.values["type"], _TOKEN), lookup(is_member, producers, False)
    inside = is_member[users] & (control | ~is_control[value])
    is_used = mask_of(value[inside & ~is_end[users]], len(producers))
    is_last = is_made & ~mask_of(producers[is_used & is_made], len(is_member))[producers]
    ends = where(inside & is_end[users] & (is_made[value] | (is_data[value] & (not forward))))
    ends = ends[np.argsort(ints(tables.uses, "index")[ends], kind="stable")]
    own = is_last if forward else is_made & is_start[producers]
    others = where(own & ~mask_of(value[ends], len(producers)) & (is_data | (is_control & is_last)))
    blocks = ints(tables.ops, "block")[np.append(users[ends], producers[others])]
    values = np.append(value[ends], others)
    found = pl.DataFrame({"block": blocks, "value": values, "is_data": is_data[values]})
    return found.sort("is_data", descending=True, maintain_order=True)


def _rebuilt(editor: steps.Editor, homes: Ints, functions: Ints, members: Ints, outputs: pl.DataFrame) -> Ints:
    """For each home block, an op beside its function that holds copies of its members, and returns its outputs."""
    tables, copy = editor.tables, inverse(homes, len(editor.tables.blocks))
    bodies = ints(steps.insert(editor, _BODY, pl.DataFrame({"anchor": functions})), "op")
    returns, in_graph = editor.terminators(bodies), where(tables.named(roles.GRAPH)[tables.block_owner[homes]])
    ends, graphs = returns.copy(), np.full(len(homes), NONE)
    if len(in_graph):
        graphs[in_graph] = ints(steps.insert(editor, _GRAPH, pl.DataFrame({"anchor": returns[in_graph]})), "op")
        ends[in_graph] = editor.terminators(graphs[in_graph])

    copies = copy[ints(tables.ops, "block")[members]]
    clones = steps.clone(editor, pl.DataFrame({"op": members, "copy": copies, "anchor": ends[copies]}))
    cloned = editor.operands(clones.ops["clone"])
    steps.erase_operands(editor, cloned.filter(pl.col("type") == CONTROL, pl.col("value") < len(tables.values)))

    given, of = ints(outputs, "value"), copy[ints(outputs, "block")]
    outputs = outputs.with_columns(copy=of, op=ends[of], graph=graphs[of], type=tables.values["type"].gather(given))
    renamed = clones.values.select("copy", value="original", clone="clone").cast(pl.Int64)
    outputs = outputs.cast({"copy": pl.Int64, "value": pl.Int64}).join(
        renamed, ["copy", "value"], "left", maintain_order="left"
    )
    steps.append_operands(editor, outputs.select("op", value=pl.coalesce("clone", "value")))
    fetched = outputs.filter("is_data", pl.col("graph") != NONE)
    results = steps.add_results(editor, fetched.select("type", op="graph"))
    steps.append_operands(editor, pl.DataFrame({"op": returns[ints(fetched, "copy")], "value": results}))
    return bodies


def _erase_the_rest(editor: steps.Editor, functions: Ints) -> None:
    tables, layout = editor.tables, editor.tables.layout
    is_symbol = lookup(tables.named(roles.MODULE), layout.parent, False)
    found = references(tables).filter(pl.col("target") != NONE)
    users, targets = layout.nearest(is_symbol)[ints(found, "op")], ints(found, "target")
    needed = reachable(len(tables.ops), users[users != NONE], targets[users != NONE], functions)
    steps.erase(editor, where(is_symbol & ~layout.holding(where(needed))))
    # A SavedModel's rules for public functions don't hold for a slice.
    modules = pl.DataFrame({"op": layout.roots, "name": "tf_saved_model.semantics"})
    steps.remove_attributes(editor, modules)
