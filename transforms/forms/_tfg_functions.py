"""Makes functions of tfg's graphs and functions, once their nodes are those of an executor graph."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import ints
from graphstore.passes import Context
from graphstore.syntax import canonical
from graphstore.syntax.custom.tfg import TFG_CONTROL

_Change = tuple[int, str, str | None]
"""An op, the name of an attribute, and its new value or None to remove it."""


def make_functions(ir: Context, holders: pl.DataFrame, returns: pl.DataFrame) -> None:
    """A tfg.graph becomes `main`, and gives its version to the module."""
    bodies = ir.tables.entry_block(ints(holders, "op"))
    nodes = pl.DataFrame({"op": ir.tables.block_ops.of(bodies)})
    sizes = ir.tables.block_ops.counts[bodies]
    graphs = steps.insert(ir, "tf_executor.graph {}", pl.DataFrame({"block": bodies}))["op"]
    ends = steps.insert(ir, "func.return", pl.DataFrame({"block": bodies}))["op"]
    holders = holders.with_columns(graph=graphs, fetch=ir.terminators(graphs), end=ends)
    steps.move(ir, nodes.with_columns(anchor=np.repeat(ints(holders, "fetch"), sizes)))

    returns = returns.join(holders, left_on="holder", right_on="op")
    fetched = ir.operands(returns["op"]).join(returns.cast({"op": pl.Int32}), on="op", maintain_order="left")
    steps.append_operands(ir, fetched.select("value", op="fetch"))
    data = fetched.filter(pl.col("type") != canonical.CONTROL)
    steps.append_operands(ir, data.select(op="end", value=steps.add_results(ir, data.select("type", op="graph"))))
    steps.erase(ir, returns["op"])

    arguments = ir.tables.block_arguments.of(bodies)
    steps.erase_values(ir, arguments[ir.tables.values["type"].gather(arguments).cast(pl.String) == TFG_CONTROL])
    attributes = [*_of_mains(ir, holders.filter(name="tfg.graph")), *_of_functions(ir, holders.filter(name="tfg.func"))]
    steps.strip_attributes(ir, holders.filter(name="tfg.graph")["op"])
    steps.rename(ir, holders.with_columns(name=pl.lit("func.func")))
    changes = pl.DataFrame(attributes, {"op": pl.Int64, "name": pl.String, "value": pl.String}, orient="row")
    steps.remove_attributes(ir, changes.filter(pl.col("value").is_null()))
    steps.set_attributes(ir, changes.drop_nulls())


def _values(ir: Context, ops: pl.DataFrame, name: str) -> dict[int, str]:
    return dict(ir.tables.attribute(name).filter(pl.col("op").is_in(ops["op"].implode())).rows())


def _of_mains(ir: Context, graphs: pl.DataFrame) -> list[_Change]:
    rows: list[_Change] = []
    versions = _values(ir, graphs, "version")
    for graph, module in graphs["op", "holder"].rows():
        fields = dict(re.findall(r"(\w+) *= *(\[[^]]*\]|-?\d+)", versions.get(graph, "")))
        if not {"producer", "min_consumer"} <= fields.keys():
            raise ir.tables.error(graph, "needs a version with a producer and a min_consumer")
        version = {name: f"{fields[name]} : i32" for name in ("producer", "min_consumer")}
        bad = re.findall(r"-?\d+", fields.get("bad_consumers", ""))
        version["bad_consumers"] = canonical.array(f"{consumer} : i32" for consumer in bad)
        rows += [(graph, "sym_name", '"main"'), (graph, "function_type", "() -> ()")]
        rows.append((module, "tf.versions", canonical.dictionary(version)))
    return rows


def _of_functions(ir: Context, functions: pl.DataFrame) -> list[_Change]:
    """Their types and annotations without the controls."""
    ir.tables.refuse(pl.Series([*_values(ir, functions, "generic")]), "is generic, so it must be instantiated first")
    types = _values(ir, functions, "function_type")
    annotations = {name: _values(ir, functions, name) for name in ("arg_attrs", "res_attrs")}
    rows: list[_Change] = []
    for function in functions["op"]:
        if not types.get(function, "").startswith("("):
            raise ir.tables.error(function, "needs a function type as its function_type")
        signature = canonical.signature(types[function])
        inputs, results = ([type for type in side if type != TFG_CONTROL] for side in signature)
        rows.append((function, "function_type", canonical.function_type(inputs, results)))
        for (name, given), side in zip(annotations.items(), signature, strict=True):
            rows.append((function, name, _annotations(given.get(function, "[]"), side)))
    return rows


def _annotations(listed: str, types: Sequence[str]) -> str | None:
    """Without those of controls, and without tfg's own attributes. None if that leaves nothing."""
    kept = [
        canonical.dictionary(
            {key: value for key, value in canonical.entries(text).items() if not key.startswith("tfg")}
        )
        for text, type in zip(canonical.elements(listed), types, strict=False)
        if type != TFG_CONTROL
    ]
    return canonical.array(kept) if set(kept) - {"{}"} else None
