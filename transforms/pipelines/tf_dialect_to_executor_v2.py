from graphstore.passes import Pipeline


class DialectToExecutorV2(Pipeline):
    """Prepares a module for export as a TensorFlow graph, as TensorFlow 2's bridge does.

    Each function becomes an executor graph whose islands wrap one op, without regions, replicas or launches.
    Control dependencies are added once, at the end, and what nothing needs is erased.
    """

    name = "tf-dialect-to-executor-v2"
    text = """
        tf-region-control-flow-to-functional,
        tf-functional-to-executor-conversion,
        tf-executor-split-into-island-per-op,
        tf-replicate-to-island{legacy-graph-export=false},
        tf-replica-id-to-device-ordinal,
        tf-parallel-execute-to-islands{legacy-graph-export=false},
        tf-launch-to-device-attribute{legacy-graph-export=false},
        tf-executor-update-control-dependencies,
        tf-tpu-device-propagation,
        tf-tpu-colocate-splits,
        symbol-dce,
        tf-executor-graph-pruning,
        tf-verify-for-export
    """
