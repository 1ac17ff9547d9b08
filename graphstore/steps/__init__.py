"""The only ways that a pass changes the IR.

Each step takes an `Editor` and a frame with a row for each edit, and makes all the edits at once. Ids stay
valid from step to step. A step that places ops reads these columns:

    anchor, side   next to this op: "before" (the default) or "after"
    block, side    or else in this block: at its "start" or "end" (the default)
    rank           the order of those that go to one place; by default, that of the rows
"""

from graphstore.steps.attributes import (
    copy_attributes,
    drop_attributes,
    remove_attributes,
    rename,
    set_attributes,
    strip_attributes,
)
from graphstore.steps.buffer import EditBuffer
from graphstore.steps.captures import captured_uses, captures, isolate, redirect, regions_of
from graphstore.steps.casting import cast_operands, cast_results
from graphstore.steps.copying import clone, insert
from graphstore.steps.editor import Editor
from graphstore.steps.inlining import copy_functions, inline_calls
from graphstore.steps.locations import set_locations
from graphstore.steps.operands import append_operands, erase_operands, replace_uses, set_operands
from graphstore.steps.outlining import outline, outline_ops
from graphstore.steps.placement import erase, move
from graphstore.steps.regions import erase_regions, inline_region, move_regions, wrap, yield_values
from graphstore.steps.signatures import extend_signatures
from graphstore.steps.splicing import splice
from graphstore.steps.values import add_arguments, add_results, erase_values, set_types
from graphstore.syntax.canonical import quote

__all__ = [
    "EditBuffer",
    "Editor",
    "add_arguments",
    "add_results",
    "append_operands",
    "captured_uses",
    "captures",
    "cast_operands",
    "cast_results",
    "clone",
    "copy_attributes",
    "copy_functions",
    "drop_attributes",
    "erase",
    "erase_operands",
    "erase_regions",
    "erase_values",
    "extend_signatures",
    "inline_calls",
    "inline_region",
    "insert",
    "isolate",
    "move",
    "move_regions",
    "outline",
    "outline_ops",
    "quote",
    "redirect",
    "regions_of",
    "remove_attributes",
    "rename",
    "replace_uses",
    "set_attributes",
    "set_locations",
    "set_operands",
    "set_types",
    "splice",
    "strip_attributes",
    "wrap",
    "yield_values",
]
