from dataclasses import dataclass

from graphstore.passes import Context, Pass
from graphstore.transforms.clusters._outlining import outline_holders
from graphstore.transforms.device._ops import CLUSTER


@dataclass(frozen=True)
class DeviceClusterOutlining(Pass):
    """Makes each cluster's region a private function, which takes the values that it used from outside.

        %0 = "tf_device.cluster"() ({        %0 = "tf_device.cluster_func"(%x) <{func = @_func}>
          %1 = "tf.Neg"(%x)             ->   ...
          tf_device.return %1                func.func private @_func(%x) {
        })                                     %1 = "tf.Neg"(%x)
                                               return %1

    The function is named by the cluster's `_cluster_outlined_function_name`, or else `_func`, and numbered if
    that name is taken.
    """

    name = "tf-device-cluster-outlining"
    anchor = "builtin.module"
    triggers = (CLUSTER,)

    def run(self, ir: Context) -> None:
        outline_holders(ir, CLUSTER)
