"""What the passes that merge a function into a module's main function share."""

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import Ints, ints
from graphstore.passes import Context
from graphstore.syntax import canonical
from graphstore.transforms.executor._graphs import contents, first_ops

_FUNCTIONS, _GRAPHS = "saved_model/named-functions", "forms/graph-functions"
_ENTRY = "tf.entry_function"


def functions_named(ir: Context, *names: str) -> pl.DataFrame:
    """Each such `op` of a `module` in reach, with its `name`, whether it `is_public`, and its `graph` or null."""
    ir.expect(_FUNCTIONS, _GRAPHS)
    return with_graphs(ir, ir.find(_FUNCTIONS, names=list(names)))


def with_graphs(ir: Context, functions: pl.DataFrame) -> pl.DataFrame:
    functions = functions.filter(pl.col("module").is_in(ir.anchors))
    return functions.join(ir.query(_GRAPHS), on="op", how="left", maintain_order="left")


def main_functions(ir: Context, candidates: pl.DataFrame, wanted: str) -> pl.DataFrame:
    """For each `module`, the first candidate as its `main`, and its `main_graph`. Raises if there is none."""
    ir.tables.refuse(np.setdiff1d(ir.anchors, candidates["module"]), f"has no {wanted}")
    return candidates.unique("module", keep="first").select("module", main="op", main_graph="graph")


def add_inputs(ir: Context, inputs: pl.DataFrame) -> Ints:
    """Gives each `main` an argument with a `type`, a `location` and a dictionary of `attributes`, and returns those.

    The graph's inputs, if the function lists them, gain the `input`.
    """
    tables = ir.tables
    dictionaries, entries = (dict(tables.attribute(name).rows()) for name in ("arg_attrs", _ENTRY))
    changed = []
    for main, attributes, names in inputs.group_by("main").agg("attributes", "input").rows():
        count = len(tables.block_arguments[tables.entry_block(np.array([main]))[0]])
        listed = (canonical.elements(dictionaries.get(main, "[]")) or ["{}"] * count) + attributes
        if set(listed) != {"{}"}:
            changed.append((main, "arg_attrs", canonical.array(listed)))
        entry = canonical.entries(entries[main]) if entries.get(main, "").startswith("{") else {}
        if entry.get("inputs", "").startswith('"'):
            joined = ",".join(filter(None, [*canonical.unquote(entry["inputs"]).split(","), *names]))
            changed.append((main, _ENTRY, canonical.dictionary(entry | {"inputs": canonical.quote(joined)})))
    arguments = steps.add_arguments(ir, inputs.select("type", block=tables.entry_block(ints(inputs, "main"))))
    steps.set_locations(ir, inputs.select("location", value=arguments))
    schema = {"op": pl.Int32(), "name": pl.String(), "value": pl.String()}
    steps.set_attributes(ir, pl.DataFrame(changed, schema, orient="row"))
    if len(inputs):
        steps.extend_signatures(ir, inputs["main"].unique())
    return arguments


def copy_nodes(ir: Context, merges: pl.DataFrame, arguments: pl.DataFrame) -> pl.DataFrame:
    """Copies the nodes of each `graph` to the end of its `main_graph`, with each argument `value` replaced `by` one.

    Returns each `graph` with the `index` and the copied `value` of what it fetches.
    """
    tables, graphs = ir.tables, ints(merges, "graph")
    ends = merges.select(island=pl.col("graph").cast(pl.Int32), anchor=ir.terminators(merges["main_graph"]))
    nodes = contents(ir, graphs).join(ends, on="island", maintain_order="left").select("op", "anchor")
    arguments = arguments.select("value", "by").cast(pl.Int32)
    copies = steps.clone(ir, nodes, arguments.with_columns(copy=0)).values
    renamed = pl.concat([arguments, copies.select(value="original", by="clone").cast(pl.Int32)])
    fetched = ir.operands(ir.terminators(graphs)).join(renamed, on="value", how="left", maintain_order="left")
    return fetched.select("index", graph=tables.layout.parent[ints(fetched, "op")], value=pl.coalesce("by", "value"))


def fetch_after(ir: Context, merges: pl.DataFrame, awaited: pl.DataFrame, island: str) -> None:
    """Makes each `main_graph` fetch a last island from the template, which waits for each `value` of its `graph`.

    The exported graph calls the island's op by its `node`.
    """
    fetches = ir.terminators(merges["main_graph"])
    made = steps.insert(ir, island, merges.drop("op").with_columns(anchor=fetches))
    waiting = made.select("op", graph=merges["graph"].cast(pl.Int32))
    steps.append_operands(ir, awaited.join(waiting, on="graph", maintain_order="left"))
    steps.append_operands(ir, made.select(op=fetches, value="control"))
    locations = pl.Series([name_location(node) for node in merges["node"]])
    for ops in (made["op"], first_ops(ir, made["op"]), ir.terminators(made["op"])):
        steps.set_locations(ir, pl.DataFrame({"op": ops, "location": locations}))


def name_location(name: str) -> str:
    return f"loc({canonical.quote(name)})"
