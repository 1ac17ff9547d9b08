from dataclasses import dataclass

from graphstore import steps
from graphstore.derived.effects import Effect, effects, removable, trivially_dead, writes_before
from graphstore.derived.equivalence import repeats
from graphstore.derived.visibility import visibility
from graphstore.ir.arrays import Ints, full, intern, ints, where
from graphstore.passes import Context, Pass
from graphstore.transforms.general._liveness import inside_anchors
from graphstore.transforms.general._merging import merge


@dataclass(frozen=True)
class Cse(Pass):
    """Erases each op that computes what an earlier one has, and each that is unused and writes nothing.

        %a = arith.addi %x, %y        %a = arith.addi %x, %y
        %b = arith.addi %y, %x    ->
        %c = arith.muli %a, %b        %c = arith.muli %a, %a

    The earlier op must dominate the later. Ops that read are merged only within a block, when nothing between
    them may write what they read. Ops without facts stay, and so do the ops of unreachable blocks.
    """

    name = "cse"

    def run(self, ir: Context) -> None:
        tables = ir.tables
        flags, seen = effects(tables), visibility(tables)
        in_reach = seen.reached & inside_anchors(ir)
        dead = where(trivially_dead(tables, flags) & in_reach)
        gone = tables.layout.within(dead)

        only_reads = (flags == Effect.READ) & (tables.op_regions.counts == 0)
        mergeable = ((flags == 0) | only_reads) & removable(tables, flags) & in_reach & ~gone
        names = tables.ops["name"].filter(mergeable).unique().to_list()
        ops = ints(ir.find("general/repeated-ops", names=names), "op")
        ops = ops[mergeable[ops]]
        if len(ops):
            merge(ir, repeats(tables, seen, ops, _contexts(ir, ops, where(only_reads[ops])), gone))
        steps.erase(ir, dead)


def _contexts(ir: Context, ops: Ints, reading: Ints) -> Ints:
    """One for all ops without effects, and one for each stretch of a block in which reads give the same."""
    contexts, readers = full(len(ops), 0), ops[reading]
    contexts[reading] = 1 + intern(ints(ir.tables.ops, "block")[readers], writes_before(ir.tables, readers))
    return contexts
