"""Which ops compute the same as an earlier one."""

import numpy as np
import polars as pl

from graphstore.derived.visibility import Visibility
from graphstore.facts import Trait, ops_with, registered_ops
from graphstore.ir.arrays import NONE, Groups, Ints, Mask, codes, full, intern, ints, offsets, pair, where
from graphstore.ir.tables import Tables
from graphstore.kernels.numbering import Nodes, first_equals


def repeats(tables: Tables, seen: Visibility, ops: Ints, contexts: Ints, ignored: Mask) -> pl.DataFrame:
    """Each `op` among these that equals an earlier, visible one of its context, which is its `leader`.

    Equal ops have the same name, attributes and types, and equal operands and regions. A region is compared
    without its `ignored` ops, and without those that repeat others.
    """
    layout = seen.layout
    fences = layout.nearest(tables.named(*ops_with(Trait.ISOLATED)) | ~tables.named(*registered_ops()))
    branching = layout.holding(ints(tables.regions, "op")[tables.region_blocks.counts > 1])
    ops, contexts = ops[~branching[ops]], contexts[~branching[ops]]
    contexts = intern(contexts, fences[layout.parent[ops]])
    labels = _labels(tables)
    rivals = _with_rivals(seen, ops, intern(contexts, labels[ops]))
    context = full(len(tables.ops))
    context[ops[rivals]] = contexts[rivals]

    postorder = pair(layout.last, -layout.depth)
    nodes = where(layout.within(ops[rivals]) & ~ignored)
    nodes = nodes[np.argsort(postorder[nodes])]
    ends, blocks = layout.last[nodes], ints(tables.ops, "block")[nodes]
    leaders = first_equals(
        Nodes(
            label=labels[nodes],
            context=context[nodes],
            commutes=tables.named(*ops_with(Trait.COMMUTATIVE), "tf_executor.island")[nodes],
            until=np.searchsorted(postorder[nodes], pair(seen.horizon[nodes], -layout.depth[nodes]), "right"),
            first_nested=np.searchsorted(ends, layout.pre[nodes]),
            depth=layout.depth[nodes],
            region=ints(tables.regions, "index")[ints(tables.blocks, "region")[blocks]],
            used=Groups(tables.op_uses.starts, ints(tables.uses, "value")[tables.op_uses.rows]).only(nodes),
            defined=_defined(tables).only(nodes),
        ),
        len(tables.values),
    )
    return pl.DataFrame({"op": nodes, "leader": nodes[leaders]}).filter(pl.col("op") != pl.col("leader"))


def _labels(tables: Tables) -> Ints:
    types, names = codes(tables.values["type"]), codes(tables.attributes["name"])
    by_name = Groups(tables.op_attributes.starts, np.argsort(pair(ints(tables.attributes, "op"), names)))
    regions = tables.region_blocks.intern([tables.block_arguments.intern([types])])
    return intern(
        codes(tables.ops["name"]),
        tables.op_uses.counts,
        tables.op_results.intern([types]),
        by_name.intern([names, codes(tables.attributes["value"])]),
        tables.op_regions.intern([regions]),
    )


def _with_rivals(seen: Visibility, ops: Ints, kinds: Ints) -> Ints:
    """The places of the ops that see another of their kind, or are seen by one. Only those need numbering."""
    order = np.argsort(pair(kinds, seen.layout.pre[ops]))
    starts, horizons = pair(kinds, seen.layout.pre[ops])[order], pair(kinds, seen.horizon[ops])[order]
    rivals = np.zeros(len(ops), dtype=bool)
    rivals[:-1] = starts[1:] <= horizons[:-1]
    rivals[1:] |= starts[1:] <= np.maximum.accumulate(horizons)[:-1]
    return order[rivals]


def _defined(tables: Tables) -> Groups:
    blocks = ints(tables.values, "block")
    regions = np.where(blocks == NONE, NONE, ints(tables.regions, "index")[ints(tables.blocks, "region")[blocks]])
    order = np.lexsort((ints(tables.values, "index"), pair(tables.value_owner, regions)))
    return Groups(offsets(np.bincount(tables.value_owner, minlength=len(tables.ops))), order)
