from dataclasses import dataclass

from graphstore import steps
from graphstore.passes import Context, Pass
from graphstore.transforms.device._ops import CLUSTER


@dataclass(frozen=True)
class XlaInlineDeviceOps(Pass):
    """Replaces each cluster by its ops.

        %0 = "tf_device.cluster"() ({
          %1 = "tf.Neg"(%x)             ->  %1 = "tf.Neg"(%x)
          tf_device.return %1
        })

    The cluster's attributes go with it.
    """

    name = "tf-xla-inline-device-ops"
    anchor = "builtin.module"
    triggers = (CLUSTER,)

    def run(self, ir: Context) -> None:
        for clusters in ir.innermost_first(ir.find("general/ops-named", names=[CLUSTER])):
            steps.inline_region(ir, clusters["op"])
