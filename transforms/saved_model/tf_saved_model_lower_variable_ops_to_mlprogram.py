import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.derived.resources import argument_attributes
from graphstore.derived.symbols import symbols
from graphstore.derived.types import shaped
from graphstore.ir.arrays import distinct, ints
from graphstore.passes import Context, Pass
from graphstore.syntax import canonical
from graphstore.transforms.saved_model import _handles
from graphstore.verify.tf_types import shapes_agree

_ACCESSES, _HANDLES, _GLOBALS = "saved_model/variable-accesses", "saved_model/variable-handles", "saved_model/globals"
_GLOBAL = '"ml_program.global"() <{sym_name = "", type = $type}> : () -> ()'


@dataclass(frozen=True)
class LowerVariableOpsToMlProgram(Pass):
    """Turns reads of variables and assignments to them into loads and stores of `ml_program` globals.

                                                          ml_program.global mutable @vars.w(dense<0.0> : tensor<f32>)
        %w = "tf.VarHandleOp"() <{shared_name = "w"}>     %w = "tf.VarHandleOp"() <{shared_name = "w"}>
        %0 = "tf.ReadVariableOp"(%w)                  ->  %0 = ml_program.global_load @vars.w
        "tf.AssignVariableOp"(%w, %1)                     ml_program.global_store @vars.w = %1

    The handle must come from one `tf.VarHandleOp` or one bound `global_tensor`, whose value the global starts with.
    It is followed through casts, branches, calls of private functions and into loops, but not out of an island, nor
    through code that can't run. A variable of dynamic shape starts as `[]`, where TensorFlow writes invalid zeros.
    TensorFlow's pass also drops attributes that follow from types, such as `T`; here they stay.
    """

    name = "tf-saved-model-lower-variable-ops-to-mlprogram"
    anchor = "builtin.module"
    triggers = ("tf.ReadVariableOp", "tf.AssignVariableOp")

    def run(self, ir: Context) -> None:
        ir.expect(_ACCESSES, _HANDLES, _GLOBALS, *_handles.QUERIES)
        tables, accesses, present = ir.tables, ir.find(_ACCESSES), ir.query(_GLOBALS)
        accesses = accesses.with_columns(handle=tables.operand(ints(accesses, "op"), 0).astype(np.int64))
        variables = pl.concat([_made(ir), _bound(ir, present.filter(~pl.col("lowered")))], how="vertical_relaxed")
        accesses = _handles.with_sole_sources(ir, accesses, variables)
        accesses = accesses.join(variables.drop("value").unique("source"), on="source", maintain_order="left")
        module = tables.layout.nearest(tables.named("builtin.module"))[ints(accesses, "op")]
        accesses = accesses.with_columns(module=module, name=pl.format('"vars.{}"', _inside("name"))).cast(
            {"module": pl.Int64}
        )

        lowered = present.filter("lowered").select("module", "name", "type", "op")
        wanted = accesses.drop_nulls("type").sort("writes", maintain_order=True)
        wanted = wanted.unique(["module", "name"], keep="first", maintain_order=True)
        new = wanted.join(lowered, on=["module", "name"], how="anti", maintain_order="left")
        if len(new):
            lowered = pl.concat([lowered, _add_globals(ir, new)], how="vertical_relaxed")
        accesses = accesses.drop("type").join(lowered.rename({"op": "global"}), on=["module", "name"])
        _lower(ir, accesses)


def _made(ir: Context) -> pl.DataFrame:
    """Each handle's `value`, and its variable's `source` op, `name`, and `type` or null."""
    handles = ir.query(_HANDLES)
    handles = handles.join(ir.results(handles["op"]).cast({"op": pl.Int64}), on="op")
    ids, handle_types = distinct(handles["type"])
    dtypes = (shaped(type).dtype or "" for type in handle_types)
    subtypes = (canonical.elements(dtype.removeprefix("!tf_type.resource")) for dtype in dtypes)
    types = pl.Series([listed[0] if len(listed) == 1 else None for listed in subtypes], dtype=pl.String)
    in_container = pl.format('"{}.{}"', _inside("container"), _inside("name"))
    name = pl.when(_inside("container") == "").then("name").otherwise(in_container)
    return handles.select("value", source="op", name=name, type=types.gather(ids))


def _inside(column: str) -> pl.Expr:
    """What stands between the quotes of an MLIR string. It stays escaped, since a name may be any bytes."""
    return pl.col(column).str.slice(1).str.strip_suffix('"')


def _bound(ir: Context, tensors: pl.DataFrame) -> pl.DataFrame:
    """The same for the arguments that are bound to global tensors."""
    tables, bound = ir.tables, argument_attributes(ir.tables, "tf_saved_model.bound_input")
    names = pl.Series([canonical.symbol_name(text) for text in bound["text"]], dtype=pl.String)
    bound = bound.select("value", name=names, module=tables.layout.parent[tables.value_owner[ints(bound, "value")]])
    return bound.join(tensors, on=["module", "name"]).select("value", source="op", name="name", type="type")


def _add_globals(ir: Context, new: pl.DataFrame) -> pl.DataFrame:
    tables, modules = ir.tables, ints(new, "module")
    taken = symbols(tables).join(new, left_on=["table", "name"], right_on=["module", "name"])
    tables.refuse(taken, "has the name {name}, which a variable's global needs")
    given = tables.attribute_of(ints(new, "source"), "value", '""')
    zeros = pl.col("type").replace({type: _zeros(type) for type in new["type"].unique()})
    made = steps.insert(ir, _GLOBAL, new.select("type", block=tables.entry_block(modules), side=pl.lit("start")))
    new = new.with_columns(made["op"], initial=pl.when(given == '""').then(zeros).otherwise(given))
    for name, column in (("sym_name", "name"), ("value", "initial")):
        steps.set_attributes(ir, new.select("op", name=pl.lit(name), value=column))
    return new.select("module", "name", "type", "op")


def _zeros(type: str) -> str:
    tensor = shaped(type)
    if tensor.elements is None or not re.fullmatch(r"[su]?i\d+|index|[bt]?f\d\w*", tensor.dtype or ""):
        return "[]"
    zero = "false" if tensor.dtype == "i1" else "0.000000e+00" if "f" in (tensor.dtype or "") else "0"
    return f"dense<{zero}> : {type}"


def _lower(ir: Context, accesses: pl.DataFrame) -> None:
    """Each op becomes a load or a store where it stands, with a cast if its type isn't the global's."""
    tables, ops, writes = ir.tables, ints(accesses, "op"), accesses["writes"].to_numpy()
    tables.refuse(
        ops[(tables.op_uses.counts[ops] != 1 + writes) | (tables.op_results.counts[ops] != 1 - writes)],
        "has the wrong number of operands or results",
    )
    values = np.where(writes, tables.operand(ops, 1), tables.op_results.nth(ops, 0))
    accesses = accesses.with_columns(value=values, own=tables.values["type"].gather(values), wanted="type", index=1)
    for op, own, type in accesses.unique(["own", "type"], keep="first").sort("op")["op", "own", "type"].rows():
        if not shapes_agree(own, type):
            raise tables.error(op, f"has a {own}, but its variable's global is a {type}")
    stores = accesses.filter(writes)
    steps.cast_operands(ir, stores)
    steps.cast_results(ir, accesses.filter(~writes))
    steps.erase_operands(ir, accesses.select("op", index=0))
    steps.strip_attributes(ir, ops)
    kind = pl.when("writes").then(pl.lit("ml_program.global_store")).otherwise(pl.lit("ml_program.global_load"))
    steps.rename(ir, accesses.select("op", name=kind))
    references = {name: canonical.reference(name) for name in accesses["name"].unique()}
    named = accesses.select("op", name=pl.lit("global"), value=pl.col("name").replace(references))
    mutable = stores.select(op="global", name=pl.lit("is_mutable"), value=pl.lit(canonical.UNIT))
    steps.set_attributes(ir, pl.concat([named, mutable], how="vertical_relaxed"))
