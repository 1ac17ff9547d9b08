"""The text of a group's ops as a function, from which the compiler infers the dynamic shapes that the host gives."""

import polars as pl

from graphstore import steps
from graphstore.derived.symbols import references
from graphstore.ir.arrays import Ints, ints
from graphstore.passes import Context
from graphstore.transforms.outside._uses import refuse_use
from graphstore.transforms.tpu._serialized import serialized_modules

_FUNCTION = "func.func @host_func() { return }"
_OPENING, _HEADER, _CLOSING = b"module {\n", b"  func.func @host_func(", b"}\n"


def attach_host_functions(
    ir: Context, members: pl.DataFrame, inputs: pl.DataFrame, outputs: pl.DataFrame, computes: pl.Series
) -> None:
    """Gives the function of each `group` of the members to its op among the `computes`."""
    if not len(members):
        return
    groups = members.unique("group", keep="first", maintain_order=True).select("group", anchor="op")
    functions = ints(steps.insert(ir, _FUNCTION, groups), "op")
    groups = groups.with_columns(block=ir.tables.entry_block(functions), ending=ir.terminators(functions))

    inputs, members, outputs = (
        frame.join(groups, on="group", maintain_order="left").rename({"group": "copy"})
        for frame in (inputs, members, outputs)
    )
    arguments = inputs.select("copy", "value", by=steps.add_arguments(ir, inputs.select("block", "type")))
    clones = steps.clone(ir, members.select("op", "copy", anchor="ending"), arguments)
    results = outputs.join(clones.values, left_on="value", right_on="original", maintain_order="left")
    steps.append_operands(ir, results.select(op="ending", value="clone"))
    uncrossed = ir.tables.uses[steps.captured_uses(ir, functions)["use"]]
    refuse_use(ir.tables, uncrossed, "helps to make a dynamic shape, so it can't use {value}, whose type XLA lacks")
    steps.extend_signatures(ir, functions)

    texts = pl.Series(map(steps.quote, _as_modules(ir, functions)))
    attributes = groups.select(op=computes.gather(groups["group"]), name=pl.lit("host_mlir_module"), value=texts)
    steps.set_attributes(ir, attributes)
    steps.erase(ir, functions)


def _as_modules(ir: Context, functions: Ints) -> list[bytes]:
    """Each function numbers its values apart, so it is quicker to print them as one module and cut that."""
    tables = ir.tables
    (text,) = serialized_modules(tables, pl.DataFrame({"op": functions, "module": 0}))
    if not text.startswith(_OPENING):
        theirs = tables.attributes.filter(tables.layout.within(functions)[ints(tables.attributes, "op")])
        op, path = references(tables, theirs).select("op", "path").row(0)
        raise tables.error(op, f"helps to make a dynamic shape, so it can't call {path}, which the device won't see")
    bodies = text.removesuffix(b"\n" + _CLOSING).split(b"\n" + _HEADER)[1:]
    return [_OPENING + _HEADER + body + b"\n" + _CLOSING for body in bodies]
