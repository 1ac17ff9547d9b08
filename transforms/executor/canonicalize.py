from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.derived.effects import effects
from graphstore.ir.arrays import NONE, ints, mask_of
from graphstore.kernels.relays import shortcut
from graphstore.passes import Context, Pass
from graphstore.transforms.executor._graphs import GRAPH, ISLAND, controls, first_ops, sizes
from graphstore.transforms.general._liveness import erase_dead

_TRIGGER = "tf_executor.ControlTrigger"


@dataclass(frozen=True)
class Canonicalize(Pass):
    """Erases dead ops and simplifies executor graphs. It folds no constants, and has no other dialect's patterns.

        %0 = tf_executor.graph {
          %c = tf_executor.ControlTrigger
          %a, %d = tf_executor.island(%c) wraps "tf.Neg"(%x)   ->  %0 = "tf.Neg"(%x)
          tf_executor.fetch %a
        }
        %unused = "tf.Abs"(%0)

    An op is dead if it writes nothing and only dead ops use it. Empty islands and control triggers go where they
    order nothing, and a graph of no nodes or of one island is replaced by its ops.
    """

    name = "canonicalize"

    def run(self, ir: Context) -> None:
        settled = None
        # Each round can free work for another, one level of graphs further out.
        while ir.tables is not settled:
            erase_dead(ir, effects(ir.tables))
            settled = ir.tables
            if ir.has(GRAPH):
                graphs = ir.find("general/ops-named", names=[GRAPH])
                _drop_idle_nodes(ir)
                _unwrap(ir, graphs.filter(~graphs["op"].is_in(ir.anchors)))


def _drop_idle_nodes(ir: Context) -> None:
    tables, nodes = ir.tables, ints(ir.find("general/ops-named", names=[ISLAND, _TRIGGER]), "op")
    is_island = tables.named(ISLAND)
    idle = ~is_island[nodes]
    idle[~idle] = sizes(ir, nodes[~idle]) == 0
    nodes = nodes[idle]

    relays = nodes[tables.op_results.counts[nodes] == 1]
    tokens, inputs = controls(ir, relays), ints(ir.operands(relays), "value")
    stands_for = shortcut(tokens, tables.op_uses.counts[relays], inputs, is_island[relays])
    steps.replace_uses(ir, pl.DataFrame({"value": tokens, "by": stands_for}).filter(stands_for != NONE))
    steps.erase(ir, relays[stands_for != tokens])
    steps.erase_operands(ir, ir.tables.uses.filter(pl.col("value").is_in(tokens[stands_for == NONE])))

    tables = ir.tables
    passing = nodes[(tables.op_results.counts[nodes] == 2) & (tables.op_uses.counts[nodes] == 0)]
    awaited = mask_of(ints(tables.uses, "value"), len(tables.values))[controls(ir, passing)]
    if not awaited.all():
        steps.inline_region(ir, passing[~awaited])


def _unwrap(ir: Context, graphs: pl.DataFrame) -> None:
    counts, one_island = sizes(ir, graphs["op"]), ir.tables.named(ISLAND)[first_ops(ir, graphs["op"])]
    graphs = graphs.with_columns(has_island=counts == 1).filter((counts == 0) | ((counts == 1) & one_island))
    for batch in ir.innermost_first(graphs):
        steps.inline_region(ir, first_ops(ir, batch.filter("has_island")["op"]))
        steps.inline_region(ir, batch["op"])
