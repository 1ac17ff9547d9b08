from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.derived.devices import parse_device
from graphstore.ir.arrays import NONE, ints, inverse, lookup, one_of
from graphstore.kernels.depth_first import depth_first_order
from graphstore.passes import Context, Pass
from graphstore.syntax import canonical
from graphstore.syntax.custom.tfg import HOLDERS, TFG_CONTROL
from graphstore.transforms.executor._graphs import control_operands, controls, wrap_each
from graphstore.transforms.forms._tfg_functions import make_functions

_CONTROL_FLOW = {
    f"tfg.{name}": f"tf_executor.{name}" for name in ("ControlTrigger", "Enter", "Exit", "LoopCond", "Merge", "Switch")
} | {"tfg.SwitchN": "tf_executor._SwitchN"}
_SOURCE, _SINK = "tf_executor.NextIteration.Source", "tf_executor.NextIteration.Sink"
_BACK_EDGE = """
    %output, %token, %control = tf_executor.NextIteration.Source : $input
    tf_executor.NextIteration.Sink[%token] %input : $input
"""


@dataclass(frozen=True)
class LegalizeTfg(Pass):
    """Turns the graph and functions of the tfg dialect into functions that hold an executor graph.

        %y, %ctl = Neg(%x) [%after] device("/CPU:0")
            ->  %y, %ctl = tf_executor.island(%after) wraps "tf.Neg"(%x) {device = "/device:CPU:0"}

    The graph becomes `main`, a node named after a function becomes a LegacyCall, and nodes are put in order.
    It fails on ops of other dialects than these.
    """

    name = "tfe-legalize-tfg"
    anchor = "builtin.module"

    def run(self, ir: Context) -> None:
        ops = ir.find("forms/tfg-ops")
        holders = ops.filter(pl.col("name").is_in(HOLDERS))
        nodes = ops.filter(pl.col("holder").is_in(holders["op"].implode()), pl.col("name").str.starts_with("tfg."))
        ir.tables.refuse(
            ops.join(pl.concat([holders, nodes]), on="op", how="anti", maintain_order="left")["op"],
            "has no counterpart in the tf or tf_executor dialect",
        )
        if not len(holders):
            return
        returns, nodes = nodes.filter(name="tfg.return"), nodes.filter(pl.col("name") != "tfg.return")
        _convert_controls(ir, nodes["op"], returns["op"])
        _split_back_edges(ir, nodes.filter(name="tfg.NextIteration")["op"])
        _sort(ir, holders["op"])

        flow = nodes.filter(pl.col("name").is_in(list(_CONTROL_FLOW)))
        steps.rename(ir, flow.with_columns(pl.col("name").replace(_CONTROL_FLOW)))
        others = nodes.filter(~pl.col("name").is_in([*_CONTROL_FLOW, "tfg.NextIteration"]))
        _wrap(ir, others["op"])
        _name_devices(ir, others["op"])
        _rename(ir, others, holders)
        make_functions(ir, holders, returns)


def _convert_controls(ir: Context, nodes: pl.Series, returns: pl.Series) -> None:
    """Nothing need wait for an argument."""
    results = ir.tables.op_results.last(nodes.to_numpy())
    ir.tables.refuse(
        nodes.filter(~lookup(one_of(ir.tables.values["type"], TFG_CONTROL), results, False)),
        "needs a control as its last result",
    )
    waits = ir.operands(pl.concat([nodes, returns])).filter(pl.col("type") == TFG_CONTROL)
    steps.erase_operands(ir, waits.filter(ints(ir.tables.values, "op")[ints(waits, "value")] == NONE))
    steps.set_types(ir, pl.DataFrame({"value": results}).with_columns(type=pl.lit(canonical.CONTROL)))


def _split_back_edges(ir: Context, nodes: pl.Series) -> None:
    tables, ops = ir.tables, nodes.to_numpy()
    tables.refuse(
        ops[(tables.op_uses.counts[ops] == 0) | (tables.op_results.counts[ops] != 2)],
        "needs one data operand and one data result",
    )
    made = steps.insert(ir, _BACK_EDGE, pl.DataFrame({"anchor": ops, "input": tables.operand(ops, 0)}))
    operands = ir.operands(ops).with_columns(op=np.repeat(ints(made, "op"), tables.op_uses.counts[ops]))
    steps.append_operands(ir, operands.filter(pl.col("index") > 0))
    steps.replace_uses(ir, ir.results(ops).with_columns(by=made["output", "control"].to_numpy().ravel()))
    steps.erase(ir, ops)


def _sort(ir: Context, holders: pl.Series) -> None:
    """Among the users of a node, TensorFlow goes by the order in which its parser links them to each result."""
    tables = ir.tables
    nodes = tables.block_ops.of(tables.entry_block(holders.to_numpy()))
    places, uses = inverse(nodes, len(tables.ops)), ir.operands(nodes)
    uses = uses.with_columns(producer=lookup(places, ints(tables.values, "op")[ints(uses, "value")]))
    uses = uses.filter(pl.col("producer") != NONE)
    users, producers, turn = places[ints(uses, "op")], ints(uses, "producer"), np.arange(len(uses))
    # Uses ahead of a definition are linked last to first, and a Sink's after all others. A Source's are reversed.
    turn = np.where(tables.named(_SINK)[nodes[users]], turn + len(turn), np.where(users < producers, -turn - 1, turn))
    turn[tables.named(_SOURCE)[nodes[producers]]] *= -1
    edges = np.lexsort((turn, -ints(tables.values, "index")[ints(uses, "value")]))
    order = depth_first_order(len(nodes), users[edges], producers[edges])
    tables.refuse(np.delete(nodes, order), "is on a cycle without a NextIteration, or depends on one")
    nodes = nodes[order]
    steps.move(ir, pl.DataFrame({"op": nodes, "block": ints(ir.tables.ops, "block")[nodes]}))


def _wrap(ir: Context, nodes: pl.Series) -> None:
    """Each node's island takes over its control operands and its control."""
    waits, own = control_operands(ir, nodes), controls(ir, nodes)
    steps.erase_operands(ir, waits)
    steps.erase_values(ir, own)
    islands = wrap_each(ir, nodes)
    steps.append_operands(ir, waits.with_columns(op=ir.tables.layout.parent[ints(waits, "op")]))
    steps.replace_uses(ir, islands.select(value=own, by="control"))


def _name_devices(ir: Context, nodes: pl.Series) -> None:
    """A device's name is written out in full, with CPU and 0 for a missing type and id."""
    placed = ir.tables.attribute("_mlir_device").filter(pl.col("op").is_in(nodes.implode())).cast({"value": pl.String})
    names = {}
    for op, literal in placed.unique("value", keep="first", maintain_order=True).rows():
        if not literal.startswith('"') or (device := parse_device(canonical.unquote(literal))) is None:
            raise ir.tables.error(op, f"is placed on {literal}, which is no device name")
        place = "".join(
            f"/{key}:{part}" for key, part in zip(device._fields[:3], device, strict=False) if part is not None
        )
        names[literal] = canonical.quote(f"{place}/device:{device.type or 'CPU'}:{device.id or 0}")
    steps.remove_attributes(ir, placed.with_columns(name=pl.lit("_mlir_device")))
    steps.set_attributes(ir, placed.with_columns(pl.col("value").replace(names), name=pl.lit("device")))


def _rename(ir: Context, nodes: pl.DataFrame, holders: pl.DataFrame) -> None:
    parent = ir.tables.layout.parent
    symbols = ir.tables.attribute("sym_name").cast({"op": pl.Int64, "value": pl.String}).join(holders, on="op")
    symbols = symbols.select(module="holder", symbol="value", name="tfg." + pl.col("value").str.strip_chars('"'))
    calls = nodes.with_columns(module=parent[ints(nodes, "holder")].astype(np.int64)).join(
        symbols, on=["module", "name"]
    )
    steps.strip_attributes(ir, calls["op"], "^_disable_call_shape_inference$")
    steps.rename(ir, nodes.with_columns(pl.col("name").str.replace("tfg", "tf")).join(calls, on="op", how="anti"))
    steps.rename(ir, calls.with_columns(name=pl.lit("tf.LegacyCall")))
    callees = pl.Series(map(canonical.reference, calls["symbol"]), dtype=pl.String)
    steps.set_attributes(ir, calls.select("op", name=pl.lit("f"), value=callees))
    inferred = calls.select("op", name=pl.lit("_disable_call_shape_inference"), value=pl.lit("false"))
    steps.set_attributes(ir, inferred, overwrite=False)
