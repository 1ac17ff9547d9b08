from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore.ir.arrays import NONE, distinct, ints, inverse
from graphstore.kernels.ordering import clustered_order
from graphstore.passes import Context, Pass
from graphstore.transforms.general._blocks import FUNCTION_OPS, body_ops, functions_in_reach, ordered_edges, reorder

_EFFECT_ORDER = "general/effect-order"


@dataclass(frozen=True)
class OrderByDialect(Pass):
    """Reorders each block so that ops of one dialect stand together, as far as data and side effects allow.

        %a = tf.Neg %x               %a = tf.Neg %x
        %b = mhlo.abs %x      ->     %c = tf.Neg %a
        %c = tf.Neg %a               %b = mhlo.abs %x

    Side effects are TensorFlow's. A function with the attribute `ignore_side_effects_for_testing` has none.
    """

    name = "tf-order-by-dialect"
    anchor = "builtin.module"

    def run(self, ir: Context) -> None:
        ir.expect(FUNCTION_OPS, _EFFECT_ORDER)
        functions, layout = functions_in_reach(ir), ir.tables.layout
        found = body_ops(ir, functions[np.isin(layout.parent[functions], ir.anchors)])
        found = found.filter(pl.col("dialect").n_unique().over("block") > 1)
        if not len(found):
            return
        ops, blocks = ints(found, "op"), ints(found, "block")
        follows, places = ir.query(_EFFECT_ORDER), inverse(ops, len(ir.tables.ops))
        careless = layout.within(ints(ir.tables.attribute("ignore_side_effects_for_testing"), "op"))
        follows = follows.filter(((places != NONE) & ~careless)[ints(follows, "op")])
        edges = ordered_edges(
            blocks, ir.dependencies(ops), (places[ints(follows, "op")], places[ints(follows, "earlier")])
        )
        reorder(ir, ops, clustered_order(blocks, distinct(found["dialect"])[0], *edges))
