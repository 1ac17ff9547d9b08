"""What ops do with their regions and callees. Of any other op with a region, nothing is assumed."""

from graphstore.derived.calls import CALLS as _CALLS


def hlo(names: str) -> tuple[str, ...]:
    return tuple(f"{dialect}.{name}" for dialect in ("stablehlo", "mhlo") for name in names.split())


MODULE = "builtin.module"
ISLAND, YIELD, GRAPH = "tf_executor.island", "tf_executor.yield", "tf_executor.graph"
LOOP_SOURCE, LOOP_SINK = "tf_executor.NextIteration.Source", "tf_executor.NextIteration.Sink"

WRAPPERS = (
    MODULE,
    ISLAND,
    GRAPH,
    "mhlo.fusion",
    "scf.execute_region",
    "sdy.manual_computation",
    "sdy.named_computation",
    "tf_device.cluster",
    "tf_device.launch",
    "tfg.graph",
)
"""They run their region once, and return what it does."""

CALLS = (*_CALLS, *hlo("composite"), "llvm.call", "tf_device.launch_func")
"""The same, with a function."""

CHOICES = (
    *hlo("case if"),
    "affine.if",
    "scf.if",
    "scf.index_switch",
    "tf.Case",
    "tf.CaseRegion",
    "tf.If",
    "tf.IfRegion",
)
"""They run one of their regions or functions."""

WHILES = (*hlo("while"), "tf.While", "tf.WhileRegion")
"""They have a condition and then a body, both of which take all the loop's values."""

FORS = ("affine.for", "scf.for")

REDUCERS = hlo("all_reduce map reduce reduce_scatter reduce_window scatter select_and_scatter sort")
"""Their regions work on single elements, and count as part of them."""
