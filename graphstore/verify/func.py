"""The rules of modules, functions and calls."""

from functools import lru_cache

import numpy as np
import polars as pl

from graphstore.derived.symbols import references
from graphstore.ir.arrays import Ints, full, ints
from graphstore.ir.tables import Tables
from graphstore.syntax import canonical
from graphstore.syntax.form import Form
from graphstore.verify.rule import Rule, Violation, parent, require, require_counts, require_types

_FUNCTIONS = ("func.func", "ml_program.func", "ml_program.subgraph")
_VISIBILITIES = ('"public"', '"private"', '"nested"')

# A training step has thousands of arguments, and is verified after every pass.
_remembered = lru_cache(maxsize=256)
_parsed_signature = _remembered(canonical.signature)


def _signature(function: Form) -> tuple[list[str], list[str]]:
    type = function.properties.get("function_type", "")
    require(type.startswith("("), "needs a function type as its function_type")
    return _parsed_signature(type)


def _module(op: Form) -> None:
    require_counts(op, operands=0, results=0, regions=1)
    body = op.regions[0]
    require(body.contents.blocks == 1 and not body.arguments, "needs one block, without arguments")
    for name in op.attributes:
        require("." in name, f"has the attribute {name}, whose name lacks a dialect prefix")


def _function(op: Form) -> None:
    require_counts(op, operands=0, results=0, regions=1)
    require(op.properties.get("sym_name", "").startswith('"'), "needs a string as its sym_name")
    visibility = op.properties.get("sym_visibility", _VISIBILITIES[0])
    require(
        visibility in _VISIBILITIES,
        f"has the visibility {visibility}, which is not public, private or nested",
    )
    inputs, results = _signature(op)
    if op.regions[0].contents.blocks:
        require_types("argument", [argument.type for argument in op.regions[0].arguments], "its type", inputs)
    else:
        require(visibility != _VISIBILITIES[0], "has no body, so it must be private or nested")
    for name, count in (("arg_attrs", len(inputs)), ("res_attrs", len(results))):
        if listed := op.properties.get(name):
            _annotations(name, listed, count)


@_remembered
def _annotations(name: str, listed: str, count: int) -> None:
    dictionaries = canonical.elements(listed) if listed.startswith("[") else [""]
    well_formed = len(dictionaries) == count and all(text.startswith("{") for text in dictionaries)
    require(well_formed, f"needs {name} to list {count} dictionaries")
    for key in (key for text in dict.fromkeys(dictionaries) for key in canonical.entries(text)):
        require("." in key, f"has {key} in its {name}, whose name lacks a dialect prefix")


def _return(op: Form, function: Form) -> None:
    require_counts(op, results=0)
    require_types("operand", op.operand_types, "the function's type", _signature(function)[1])


def referred_to(tables: Tables, ops: Ints) -> Ints:
    found = references(tables).filter(pl.col("attribute").is_in(["callee", "func", "value"]))
    targets = full(len(tables.ops))
    targets[ints(found, "op")] = ints(found, "target")
    return np.take(targets, ops)


def target_signature(function: Form | None) -> tuple[list[str], list[str]]:
    if function is None or function.name != "func.func":
        raise Violation("refers to no function of its module")
    return _signature(function)


def _call(op: Form, function: Form | None) -> None:
    require_counts(op)
    inputs, results = target_signature(function)
    require_types("operand", op.operand_types, "the callee", inputs)
    require_types("result", op.result_types, "the callee", results)


def _indirect_call(op: Form) -> None:
    require(op.operands and op.operand_types[0].startswith("("), "needs a function as its first operand")
    inputs, results = canonical.signature(op.operand_types[0])
    require_types("argument", op.operand_types[1:], "the callee", inputs)
    require_types("result", op.result_types, "the callee", results)


def _function_constant(op: Form, function: Form | None) -> None:
    require_types("result", op.result_types, "the function", [canonical.function_type(*target_signature(function))])


def _constant(op: Form) -> None:
    require_counts(op, operands=0, results=1)
    type = canonical.attribute_type(op.properties.get("value", ""))
    require(type, "needs a value with a type")
    require_types("result", op.result_types, "its value", [type or ""])


RULES = [
    Rule(("builtin.module",), _module),
    Rule(_FUNCTIONS, _function),
    Rule(("func.return", "ml_program.return", "ml_program.output"), _return, parent),
    Rule(("func.call",), _call, referred_to),
    Rule(("func.call_indirect",), _indirect_call),
    Rule(("func.constant",), _function_constant, referred_to),
    Rule(("arith.constant",), _constant, any_size=True),
]
