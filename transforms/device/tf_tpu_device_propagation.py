from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.derived.devices import is_tpu
from graphstore.derived.forwarding import forwards
from graphstore.ir.arrays import NONE, Ints, distinct, each_distinct, full, gather, ints, lookup
from graphstore.kernels.agreement import spread_agreed
from graphstore.passes import Context, Pass
from graphstore.syntax import canonical
from graphstore.transforms.executor._graphs import GRAPH, first_ops, nodes_of, wraps_one

_SOURCE, _SINK, _SWITCH = (f"tf_executor.{name}" for name in ("NextIteration.Source", "NextIteration.Sink", "Switch"))
_CONTROL_FLOW = (_SOURCE, _SINK, _SWITCH, "tf_executor.Enter", "tf_executor.Exit", "tf_executor.Merge")
_PASSING = (*_CONTROL_FLOW, "tf.Identity", "tf.IdentityN", "tf.Shape")


@dataclass(frozen=True)
class TpuDevicePropagation(Pass):
    """Gives an Identity, a Shape or a control-flow node without a device the TPU that all its operands are on.

        %a, %0 = tf_executor.island wraps "tf.A"() {device = "/device:TPU:0"}
        ... "tf.Identity"(%a)  ->  "tf.Identity"(%a) {device = "/device:TPU:0"}

    A function's arguments and results take part through `tf.device`. It must return just what its one graph gives.
    """

    name = "tf-tpu-device-propagation"
    anchor = "func.func"
    triggers = (GRAPH,)

    def run(self, ir: Context) -> None:
        tables = ir.tables
        if not (_names_tpus(ir, "device") or _names_tpus(ir, "arg_attrs")):
            return
        ir.expect("forms/graph-functions", "executor/graph-nodes", "device/placed-ops", "device/function-annotations")
        functions = ir.find("forms/graph-functions").filter(pl.col("op").is_in(ir.anchors))
        functions = functions.filter(forwards(tables, ints(functions, "graph"), ir.terminators(functions["op"])))
        functions = functions.join(ir.query("device/function-annotations"), on="op", maintain_order="left")
        nodes = _nodes(ir, functions)

        # A node stands for all its results, and an argument for itself, numbered after the ops.
        producer = ints(tables.values, "op")
        carrier = np.where(producer == NONE, np.arange(len(producer)) + len(tables.ops), producer)
        arguments = _argument_devices(ir, functions)
        placed = pl.concat(
            [nodes.select("literal", at="op"), arguments.select("literal", at=carrier[ints(arguments, "value")])],
            how="vertical_relaxed",
        ).drop_nulls()
        placed = placed.filter(each_distinct(placed["literal"], lambda text: is_tpu(canonical.unquote(text))))
        labels = full(len(tables.ops) + len(producer))
        labels[ints(placed, "at")], literals = distinct(placed["literal"])

        free = nodes.filter(pl.col("device").fill_null("") == "", tables.named(*_PASSING)[ints(nodes, "worker")])
        labels = spread_agreed(labels, *_edges(ir, free, carrier))
        free = free.select(op="worker", name=pl.lit("device"), value=gather(literals, labels[ints(free, "op")]))
        steps.set_attributes(ir, free.drop_nulls())
        results = ir.operands(ir.terminators(functions["graph"])).filter(pl.col("type") != canonical.CONTROL)
        _annotate_results(ir, functions, gather(literals, labels[carrier[ints(results, "value")]]))


def _names_tpus(ir: Context, attribute: str) -> bool:
    return ir.tables.attribute(attribute)["value"].unique().cast(pl.String).str.contains(":TPU").any()


def _nodes(ir: Context, functions: pl.DataFrame) -> pl.DataFrame:
    """The nodes that can be on a device: each with the `worker` that bears the attribute, and its `device`."""
    tables, nodes = ir.tables, nodes_of(ir, functions.select(op="graph"))
    ops, is_island = ints(nodes, "op"), nodes["is_island"].to_numpy()
    workers = np.where(tables.named(*_CONTROL_FLOW)[ops], ops, NONE)
    workers[is_island] = np.where(wraps_one(ir, ops[is_island]), first_ops(ir, ops[is_island]), NONE)
    nodes = nodes.select("op", worker=workers).filter(pl.col("worker") != NONE)
    nodes = nodes.join(ir.query("device/placed-ops"), left_on="worker", right_on="op", how="left")

    # The two ends of a loop's back edge take part only if they agree.
    sinks = nodes.filter(tables.named(_SINK)[ints(nodes, "op")])
    sinks = sinks.with_columns(source=_sources(ir, ints(sinks, "op"))).join(nodes, left_on="source", right_on="op")
    at_odds = sinks.filter(pl.col("device").ne_missing(pl.col("device_right")))
    return nodes.filter(~pl.col("op").is_in(np.append(at_odds["op"], at_odds["source"])))


def _sources(ir: Context, sinks: Ints) -> Ints:
    return ir.producers(ir.tables.operand(sinks, 0))


def _edges(ir: Context, nodes: pl.DataFrame, carrier: Ints) -> tuple[Ints, Ints]:
    """To each node from those that must agree: its data operands but a loop's condition; to a Source from its Sink."""
    tables, ops, workers = ir.tables, ints(nodes, "op"), ints(nodes, "worker")
    operands = ir.operands(workers).with_columns(node=np.repeat(ops, tables.op_uses.counts[workers]))
    operands = operands.filter(~pl.col("type").is_in([canonical.CONTROL, "!tf_executor.token"]))
    values, users = ints(operands, "value"), ints(operands, "node")
    is_condition = lookup(tables.named("tf_executor.LoopCond"), ir.producers(values), False)
    counted = ~(is_condition & tables.named(_SWITCH)[users])
    sinks = ops[tables.named(_SINK)[ops]]
    return np.append(carrier[values[counted]], sinks), np.append(users[counted], _sources(ir, sinks))


def _argument_devices(ir: Context, functions: pl.DataFrame) -> pl.DataFrame:
    """The `value` of each argument with a `tf.device`, and that as a `literal`."""
    annotated = functions.filter(pl.col("arg_attrs").str.contains(":TPU"))
    texts = (text for listed in annotated["arg_attrs"] for text in canonical.elements(listed))
    literals = pl.Series([canonical.entries(text).get("tf.device") for text in texts], dtype=pl.String)
    values = ir.tables.block_arguments.of(ir.tables.entry_block(ints(annotated, "op")))
    return pl.DataFrame({"value": values, "literal": literals}).filter(literals.str.starts_with('"'))


def _annotate_results(ir: Context, functions: pl.DataFrame, literals: pl.Series) -> None:
    """Takes a device, or null, for each result of each function."""
    counts = ir.tables.op_results.counts[ints(functions, "graph")]
    results = functions[np.arange(len(counts)).repeat(counts)].with_columns(literal=literals)
    results = results.filter(pl.col("literal").is_not_null().any().over("op"))
    rows = []
    for op, listed, devices in results.group_by("op", "res_attrs").agg("literal").rows():
        annotations = [
            canonical.entries(text) for text in (canonical.elements(listed) if listed else ["{}"] * len(devices))
        ]
        for annotation, device in zip(annotations, devices, strict=True):
            own = annotation.get("tf.device", "")
            if device and (own == '""' or not own.startswith('"')):
                annotation["tf.device"] = device
        rows.append((op, "res_attrs", canonical.array(map(canonical.dictionary, annotations))))
    steps.set_attributes(ir, pl.DataFrame(rows, {"op": pl.Int64, "name": pl.String, "value": pl.String}, orient="row"))
