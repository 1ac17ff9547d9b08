from dataclasses import dataclass

from graphstore.ir.arrays import ints, mask_of, where
from graphstore.passes import Context, Pass
from graphstore.transforms.device._ops import CLUSTER, LAUNCH
from graphstore.transforms.outside._marks import MARK, MARKS, marked_ops


@dataclass(frozen=True)
class VerifyNoOutsideCompilationMarkers(Pass):
    """Changes nothing, but fails if work for the host is left: a marked op, or a launch in a cluster.

        "tf.Print"(%x) {_xla_outside_compilation = "0"}      ->  error

    The error is at the first such op or cluster to end.
    """

    name = "verify-no-outside-compilation-markers"
    anchor = "func.func"

    def run(self, ir: Context) -> None:
        ir.expect(MARKS, "general/ops-named")
        layout, marked = ir.tables.layout, mask_of(marked_ops(ir), len(ir.tables.ops))
        launches = ints(ir.find("general/ops-named", names=[LAUNCH]), "op")
        launching = layout.holding(launches) & ir.tables.named(CLUSTER) & layout.within(ir.anchors)
        if len(faulty := where(marked | launching)):
            op = faulty[ir.tables.layout.post[faulty].argmin()]
            left = "holds a launch" if launching[op] else f"has the attribute {MARK}"
            raise ir.tables.error(op, f"still {left}, which outside compilation should have removed")
