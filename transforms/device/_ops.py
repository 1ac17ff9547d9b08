"""The ops that several families of passes deal with."""

CLUSTER, CLUSTER_FUNC = "tf_device.cluster", "tf_device.cluster_func"
LAUNCH, PARALLEL_EXECUTE, REPLICATE = "tf_device.launch", "tf_device.parallel_execute", "tf_device.replicate"
RETURN = "tf_device.return"
PARTITIONED_INPUT, PARTITIONED_OUTPUT = "tf.TPUPartitionedInputV2", "tf.TPUPartitionedOutputV2"

EMPTY_LAUNCH = '"tf_device.launch"() <{device = $device}> ({ tf_device.return }) : () -> ()'
"""A template for `steps.insert`."""
