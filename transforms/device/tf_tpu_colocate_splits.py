from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.ir.arrays import NONE, arange, follow, ints, lookup
from graphstore.kernels.reachability import reachable
from graphstore.passes import Context, Pass
from graphstore.transforms.executor._graphs import ISLAND

_SPLIT = "tf.Split"


@dataclass(frozen=True)
class ColocateSplits(Pass):
    """Colocates each Split that has no device with the op in an island that feeds it, if that is colocated.

    %a, %0 = tf_executor.island wraps "tf.A"() {_class = ["loc:@x"]}
    ... "tf.Split"(%axis, %a)  ->  "tf.Split"(%axis, %a) {_class = ["loc:@x"]}
    """

    name = "tf-tpu-colocate-splits"
    anchor = "func.func"
    triggers = (_SPLIT,)

    def run(self, ir: Context) -> None:
        if not len(ir.tables.attribute("_class")):
            return
        ir.expect("general/ops-named", "device/colocated-ops", "device/placed-ops")
        colocated = ir.find("device/colocated-ops")
        placed = ir.query("device/placed-ops").filter(pl.col("device") != "")
        splits = ir.find("general/ops-named", names=[_SPLIT])["op"]
        splits = splits.filter(~splits.is_in(pl.concat([colocated["op"], placed["op"]]).implode()))

        # A split that gains classes passes them on, so each follows its first feeder that ends up with any.
        count, edges = len(ir.tables.ops), _feeders(ir, splits)
        has_classes = reachable(count, ints(edges, "feeder"), ints(edges, "op"), ints(colocated, "op"))
        edges = edges.filter(has_classes[ints(edges, "feeder")]).unique("op", keep="first")
        source = arange(count)
        source[ints(edges, "op")] = ints(edges, "feeder")
        edges = edges.with_columns(source=follow(source)[ints(edges, "op")])
        edges = edges.join(colocated, left_on="source", right_on="op")
        steps.set_attributes(ir, edges.select("op", name=pl.lit("_class"), value="classes"))


def _feeders(ir: Context, splits: pl.Series) -> pl.DataFrame:
    """For each operand that an island gives, in order: the split (`op`), and the `feeder` whose result was yielded."""
    tables, operands = ir.tables, ir.operands(splits)
    producer, index = ints(tables.values, "op"), ints(tables.values, "index")
    operands = operands.filter(lookup(tables.named(ISLAND), producer[ints(operands, "value")], False))
    values = ints(operands, "value")
    yielded = tables.operand(tables.terminator(producer[values]), index[values])
    return operands.select("op", feeder=lookup(producer, yielded)).filter(pl.col("feeder") != NONE)
