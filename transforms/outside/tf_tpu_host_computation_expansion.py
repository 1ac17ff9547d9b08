from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.ir.arrays import Ints, Mask, ints, lookup, mask_of, where
from graphstore.kernels.reachability import reachable
from graphstore.passes import Context, Pass
from graphstore.transforms.device._ops import CLUSTER
from graphstore.transforms.outside._marks import MARK, MARKS, marked_ops

_CHEAP = ("tf.Cast", "tf.Identity")


@dataclass(frozen=True)
class TPUHostComputationExpansion(Pass):
    """Marks for the host the casts and identities at the head of a cluster that only the host uses.

        "tf_device.cluster"() ({
          %0 = "tf.Cast"(%x)                                ->  %0 = "tf.Cast"(%x) {_xla_outside_compilation = ""}
          "tf.Print"(%0) {_xla_outside_compilation = "0"}

    An op is at the head if all that it needs from the cluster are casts, identities and marked ops.
    """

    name = "tf-tpu-host-computation-expansion"
    anchor = "func.func"
    triggers = (CLUSTER,)

    def run(self, ir: Context) -> None:
        if not ir.has(*_CHEAP):
            return
        ir.expect(MARKS, "general/ops-named")
        marked = mask_of(marked_ops(ir), count := len(ir.tables.ops))
        if not marked.any():
            return
        ops = ints(ir.bodies(ir.find("general/ops-named", names=[CLUSTER])["op"]), "op")
        at_head = _at_head(ir, ops, marked)
        users, producers = ints(ir.tables.uses, "op"), ir.producers(ir.tables.uses["value"])
        of_head = lookup(at_head, producers, False)
        users, producers = users[of_head], producers[of_head]
        # An op stays on the device if nothing uses it, or an op that stays does.
        staying, unmarked = where(~mask_of(producers, count)), ~marked[users]
        on_device = reachable(count, users[unmarked], producers[unmarked], staying)
        joining = pl.DataFrame({"op": where(~on_device & ~marked)})
        steps.set_attributes(ir, joining.with_columns(name=pl.lit(MARK), value=pl.lit('""')))


def _at_head(ir: Context, ops: Ints, marked: Mask) -> Mask:
    tables = ir.tables
    used = ints(tables.uses, "value")
    # As in TensorFlow, an op that uses its own block arguments, such as a loop, counts as needing the device.
    looping = mask_of(tables.value_owner[used[ints(tables.values, "op")[used] < 0]], len(tables.ops))
    users, producers = ir.dependencies(ops)
    behind = reachable(len(ops), producers, users, where((looping | ~(marked | tables.named(*_CHEAP)))[ops]))
    return mask_of(ops[~behind], len(tables.ops))
