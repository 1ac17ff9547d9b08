from dataclasses import dataclass

from graphstore.derived.calls import CALLS, FUNCTION
from graphstore.ir.arrays import NONE, Mask, ints, where
from graphstore.kernels.reachability import reachable
from graphstore.passes import Context, Pass
from graphstore.transforms.clusters._scope import unmark
from graphstore.transforms.device._ops import CLUSTER, LAUNCH
from graphstore.transforms.tpu._topology import module_devices


@dataclass(frozen=True)
class TpuCleanupClusterAttributes(Pass):
    """Takes placement and replication attributes from the ops in clusters, and in the functions that they call.

        "tf_device.cluster"() ({                                       "tf_device.cluster"() ({
          %0 = "tf.Neg"(%x) {_class = ["loc:@v"], device = "TPU:0"} ->   %0 = "tf.Neg"(%x)

    These are `_replication_info`, `_xla_compile_device_type`, `_class` and `device`. A launch keeps its device, and
    so does an op on a `TPU_REPLICATED_CORE`. The branches and bodies of `tf.If` and `tf.While` don't count as called.
    As in TensorFlow, a module with a malformed `tf.devices` is refused.
    """

    name = "tf-tpu-cleanup-cluster-attributes"
    anchor = "builtin.module"

    def run(self, ir: Context) -> None:
        module_devices(ir.tables, ir.anchors)
        if ir.has(CLUSTER):
            ops = _run_in_clusters(ir) & ~ir.tables.named(CLUSTER)
            unmark(ir, ops, ops & ~ir.tables.named(LAUNCH), "_class")


def _run_in_clusters(ir: Context) -> Mask:
    """For every op, whether it is in a cluster, or in a function that one calls, however indirectly."""
    layout, calls = ir.tables.layout, ir.query("general/direct-calls", calls=list(CALLS))
    ops, callees = ints(calls, "op"), ints(calls, "function")
    inside = layout.within(ints(ir.find("general/ops-named", names=[CLUSTER]), "op"))
    callers = layout.nearest(ir.tables.named(FUNCTION))[ops]
    called = reachable(len(inside), callers[callers != NONE], callees[callers != NONE], callees[inside[ops]])
    return inside | (layout.within(where(called)) & ~called)
