"""Cuts entry functions down to some of their results."""

from collections.abc import Callable, Mapping, Sequence

import polars as pl

from graphstore import steps
from graphstore.errors import counted
from graphstore.ir.arrays import Ints, ints, mask_of
from graphstore.passes import Context
from graphstore.syntax import canonical
from graphstore.transforms.general._symbols import USES

_ENTRIES = "general/entry-functions"
_ALIASED_OUTPUT = "tf.aliasing_output"


def entry_functions(ir: Context, name: str) -> Ints:
    """For each module in reach, its public function of that name; without one, its `main` or its only one."""
    ir.expect(_ENTRIES, USES)
    layout, found = ir.tables.layout, ir.query(_ENTRIES)
    is_module = ir.tables.named("builtin.module")[ir.anchors]
    modules = pl.Series([*ir.anchors[is_module], *layout.parent[ir.anchors[~is_module]]], dtype=pl.Int64).unique()
    chosen = (pl.col("name") == (name or "main")) | (pl.col("module").is_unique() & (not name))
    found = found.filter(chosen).filter(pl.col("module").is_in(modules.implode()))
    wanted = name or "main, nor just one public function; name the one to cut with entry=NAME"
    ir.tables.refuse(modules.filter(~modules.is_in(found["module"].implode())), f"has no public function @{wanted}")
    ir.tables.refuse(
        ir.query(USES).filter(pl.col("symbol").is_in(found["op"].implode()))["op"],
        "refers to the entry function, whose results therefore can't be cut",
    )
    return ints(found, "op")


def keep_outputs(ir: Context, functions: Ints, outputs: Sequence[int]) -> None:
    """Leaves the functions those results, in that order. An executor graph stops fetching what is then unused."""
    tables = ir.tables
    ends = tables.block_ops.last(tables.region_blocks.of(tables.op_regions.of(functions)))
    returns = ends[tables.named("func.return")[ends]]
    changed = []
    for name, cut in _CUTS.items():
        for function, value in tables.attribute(name).filter(pl.col("op").is_in(functions)).rows():
            if name == "function_type" and max(outputs) >= (count := len(canonical.signature(value)[1])):
                raise tables.error(function, f"has {counted(count, 'result')}, so there is no output {max(outputs)}")
            changed.append((function, name, cut(value, outputs)))
    steps.set_attributes(ir, pl.DataFrame(changed, ["op", "name", "value"], orient="row"))

    returned = ir.operands(returns)
    steps.erase_operands(ir, returned)
    wanted = pl.DataFrame({"index": outputs}, {"index": pl.Int32})
    steps.append_operands(ir, wanted.join(returned, on="index", maintain_order="left"))

    results = tables.values[ints(returned, "value")].with_columns(value=returned["value"]).filter(pl.col("op") >= 0)
    unused = ~mask_of(ints(ir.tables.uses, "value"), len(tables.values))[ints(results, "value")]
    fetched = results.filter(unused & tables.named("tf_executor.graph")[ints(results, "op")]).unique("value")
    steps.erase_operands(ir, fetched.select("index", op=ir.terminators(fetched["op"])))
    steps.erase_values(ir, fetched["value"])


def _type(type: str, outputs: Sequence[int]) -> str:
    inputs, results = canonical.signature(type)
    return canonical.function_type(inputs, [results[output] for output in outputs])


def _result_attributes(listed: str, outputs: Sequence[int]) -> str:
    attributes = canonical.elements(listed)
    return canonical.array(attributes[output] for output in outputs)


def _argument_attributes(listed: str, outputs: Sequence[int]) -> str:
    """An argument may name the result that reuses its buffer."""
    places = {f"{output} : i32": f"{place} : i32" for place, output in enumerate(outputs)}
    arguments = [canonical.entries(text) for text in canonical.elements(listed)]
    for attributes in arguments:
        if place := places.get(attributes.pop(_ALIASED_OUTPUT, "")):
            attributes[_ALIASED_OUTPUT] = place
    return canonical.array(map(canonical.dictionary, arguments))


def _node_names(entry: str, outputs: Sequence[int]) -> str:
    attributes = canonical.entries(entry)
    names = attributes.get("outputs", '""')[1:-1].split(",")
    if names == [""] or max(outputs) >= len(names):
        return entry
    return canonical.dictionary(attributes | {"outputs": f'"{",".join(names[output] for output in outputs)}"'})


_CUTS: Mapping[str, Callable[[str, Sequence[int]], str]] = {
    "function_type": _type,
    "res_attrs": _result_attributes,
    "arg_attrs": _argument_attributes,
    "tf.entry_function": _node_names,
}
