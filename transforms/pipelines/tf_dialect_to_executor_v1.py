from graphstore.passes import Pipeline


class DialectToExecutorV1(Pipeline):
    """Prepares a module for export as a TensorFlow graph, as TensorFlow 1's bridge does.

    Each function becomes an executor graph whose islands wrap one op, without regions, replicas or launches.
    Control dependencies are added each time that islands are broken up.
    """

    name = "tf-dialect-to-executor-v1"
    text = """
        tf-executor-tpu-v1-island-inlining,
        tf-convert-to-legacy-compile-and-replicate-attributes,
        tf-region-control-flow-to-functional,
        tf-functional-to-executor-conversion,
        tf-executor-break-up-islands,
        tf-replicate-to-island,
        tf-executor-break-up-islands,
        tf-replica-id-to-device-ordinal,
        tf-executor-break-up-islands,
        tf-parallel-execute-to-islands,
        tf-executor-break-up-islands,
        tf-launch-to-device-attribute,
        tf-executor-break-up-islands,
        tf-tpu-device-propagation,
        tf-tpu-colocate-splits,
        symbol-dce,
        tf-verify-for-export
    """
