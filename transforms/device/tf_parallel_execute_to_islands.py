from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.passes import Context, Pass, option
from graphstore.transforms.device._forks import LEGACY_HELP, find_forks, islands_from, outputs_of, replace_forks
from graphstore.transforms.device._ops import PARALLEL_EXECUTE
from graphstore.transforms.executor._graphs import ISLAND, loose_islands


@dataclass(frozen=True)
class ParallelExecuteToIslands(Pass):
    """Makes an island of each region of a parallel_execute, so that they can run at the same time.

        %a, %b, %0 = tf_executor.island wraps
            "tf_device.parallel_execute"() ({             %a, %0 = tf_executor.island wraps "tf.A"()
              %1 = "tf.A"()  tf_device.return %1     ->
            }, {                                          %b, %1 = tf_executor.island wraps "tf.B"()
              %2 = "tf.B"()  tf_device.return %2
            })

    It fails unless every island wraps one op.
    """

    name = "tf-parallel-execute-to-islands"
    anchor = "func.func"
    triggers = (ISLAND,)

    legacy_graph_export: bool = option(True, LEGACY_HELP)

    def run(self, ir: Context) -> None:
        ir.tables.refuse(loose_islands(ir), "must wrap one op before any parallel_execute can become islands")
        if not ir.has(PARALLEL_EXECUTE):
            return
        for forks in find_forks(ir, PARALLEL_EXECUTE):
            regions = steps.regions_of(ir, forks["op"]).cast(pl.Int64).join(forks, on="op", maintain_order="left")
            islands = islands_from(ir, regions)
            # TensorFlow gives every parallel_execute the same group.
            branches = regions.with_columns(op=islands, branch="region", group=0)
            replace_forks(ir, branches, outputs_of(ir, islands)["value"], "p", self.legacy_graph_export)
