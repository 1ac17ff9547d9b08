from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.ir.arrays import ints
from graphstore.kernels.clustering import device_clusters, last_members
from graphstore.passes import Context, Pass
from graphstore.transforms.clusters._gathering import Blocks
from graphstore.transforms.clusters._scope import in_own_functions
from graphstore.transforms.device._ops import EMPTY_LAUNCH, LAUNCH


@dataclass(frozen=True)
class DeviceClusterFormation(Pass):
    """Gathers the ops of one device into launches, in the bodies of functions and of islands.

        %0 = "tf.Sin"(%x) {device = "GPU:0"}        %1 = "tf_device.launch"() <{device = "GPU:0"}> ({
        %1 = "tf.Cos"(%0) {device = "GPU:0"}   ->     %0 = "tf.Sin"(%x)
                                                      %2 = "tf.Cos"(%0)
                                                      tf_device.return %2
                                                    })

    An op joins its device's latest launch, unless it needs that launch's results by way of other ops, or must wait
    for the side effects of an op after it. A launch stands where its last op did. As in TensorFlow, only the ops
    that use its results are moved behind it: one that just follows its side effects is not.

    TensorFlow orders independent launches by a hash of their devices. Here they keep the order of their last ops.
    Some orders make TensorFlow fail, with a value used before it is defined; this one never does.
    """

    name = "tf-device-cluster-formation"
    anchor = "builtin.module"

    def run(self, ir: Context) -> None:
        if ir.tables.attribute("device").filter(pl.col("value") != '""').is_empty():
            return
        members = ir.find("clusters/placed-ops")
        functions = ir.tables.named("func.func")[ints(members, "holder")]
        own = in_own_functions(ir)
        nested = functions & own[ir.tables.layout.parent[ints(members, "holder")]]
        members = members.filter(own[ints(members, "op")] & ~nested)
        if not len(members):
            return
        ir.tables.refuse(
            members.filter(ir.tables.named(LAUNCH)[ints(members, "op")])["op"],
            "can't give up its device to another launch",
        )
        blocks = Blocks(ir, members["block"])
        devices = blocks.numbers(members, "block", "device")
        leader = last_members(device_clusters(devices, blocks.operands(), blocks.dependencies, blocks.control))
        blocks.gather(members, leader, blocks.dependencies, EMPTY_LAUNCH)
        steps.drop_attributes(ir, members["op"], "device")
