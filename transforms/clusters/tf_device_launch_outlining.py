from dataclasses import dataclass

from graphstore.passes import Context, Pass, option
from graphstore.transforms.clusters._outlining import outline_holders
from graphstore.transforms.device._ops import LAUNCH


@dataclass(frozen=True)
class DeviceLaunchOutlining(Pass):
    """Makes each launch's region a private function, as `tf-device-cluster-outlining` does for clusters.

        %0 = "tf_device.launch"() <{device = "GPU:0"}> ({
          %1 = "tf.Neg"(%x)
          tf_device.return %1
        })

    becomes

        %0 = "tf_device.launch_func"(%x) <{device = "GPU:0", func = @_func}>
    """

    name = "tf-device-launch-outlining"
    anchor = "builtin.module"
    triggers = (LAUNCH,)

    globally_unique_func_names: bool = option(True, "Has no effect, as in TensorFlow: names are unique in a module.")

    def run(self, ir: Context) -> None:
        outline_holders(ir, LAUNCH)
