"""The variables that TPU computations are given, and that their results are assigned to."""

import numpy as np
import polars as pl

from graphstore.derived.calls import FUNCTION
from graphstore.ir.arrays import ints
from graphstore.passes import Context
from graphstore.transforms.device._replicates import REPLICATE

CLUSTER_FUNC, PARALLEL_EXECUTE = "tf_device.cluster_func", "tf_device.parallel_execute"
_READS, _WRITES = "clusters/passed-reads", "clusters/written-results"


def expect_accesses(ir: Context, *others: str) -> None:
    """Leaves out of the graph the computations' own ops, which are most of a program."""
    ir.narrow(CLUSTER_FUNC, PARALLEL_EXECUTE, REPLICATE, FUNCTION, "tf.ReadVariableOp", "tf.AssignVariableOp")
    ir.expect(_READS, _WRITES, *others)


def reads_and_writes(ir: Context) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A write is `sole` if the result that it assigns has no other use."""
    writes, uses = ir.find(_WRITES), np.bincount(ints(ir.tables.uses, "value"))
    return ir.find(_READS), writes.with_columns(sole=uses[ints(writes, "result")] == 1)
