"""What a dialect's rules are written with."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from graphstore.errors import counted
from graphstore.ir.arrays import Ints
from graphstore.ir.tables import Tables
from graphstore.syntax import canonical
from graphstore.syntax.form import Body, Form
from graphstore.syntax.holes import BARE_ID, STRING

SHAPES = {
    "a string": STRING,
    "a symbol": f"@(?:{BARE_ID}|{STRING})",
    "a boolean": "true|false",
    "an i32": r"-?\d+ : i32",
    "an i64": r"-?\d+ : i64",
    "a dictionary": r"\{.*\}",
    "a tensor type": "tensor<.*>",
    "an array of strings": rf"\[(?:{STRING}(?:, )?)*\]",
    "an array of symbols": rf"\[(?:@(?:{BARE_ID}|{STRING})(?:, )?)*\]",
}
"""What an attribute may be asked to be."""


class Violation(Exception):  # noqa: N818 - becomes an Error once its op is known
    """Its message continues a sentence that starts with the op's name."""


class Rule(NamedTuple):
    """`check` takes the op's form and, if `related` finds another op for it, that one's form or None."""

    ops: tuple[str, ...]
    check: Callable[..., object]
    related: Callable[[Tables, Ints], Ints] | None = None
    reads_values: bool = False
    """Whether it needs every attribute's value, where a form would hold a token for some."""
    any_name: bool = False
    """Whether it reads values, but not what their strings and symbols say."""
    any_size: bool = False
    """Whether all that it asks of shapes is which are equal."""


def parent(tables: Tables, ops: Ints) -> Ints:
    return tables.layout.parent[ops]


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Violation(complaint)


def require_counts(op: Form, *, operands: int | None = None, results: int | None = None, regions: int = 0) -> None:
    counts = (
        ("operand", operands, op.operands),
        ("result", results, op.result_types),
        ("region", regions, op.regions),
    )
    for noun, wanted, found in counts:
        require(wanted in (None, len(found)), f"needs {counted(wanted or 0, noun)}, but has {len(found)}")


def require_types(
    noun: str,
    found: Sequence[str],
    source: str,
    wanted: Sequence[str],
    agree: Callable[[str, str], bool] = canonical.same_type,
) -> None:
    """The op's operands, or whatever `noun` names, must have the types that `source` calls for."""
    require(len(found) == len(wanted), f"has {counted(len(found), noun)}, but {source} calls for {len(wanted)}")
    for index, (has, needs) in enumerate(zip(found, wanted, strict=True)):
        if has != needs and not agree(has, needs):
            raise Violation(f"has {has} as {noun} {index}, but {source} calls for {needs}")


def has_shape(attribute: str, shape: str) -> bool:
    return bool(re.fullmatch(SHAPES[shape], attribute))


def require_property(op: Form, name: str, shape: str, *, optional: bool = False) -> str:
    """The property's value, or '' for an optional one that is left out. For rules that have `reads_values`."""
    value = op.properties.get(name, "")
    require(has_shape(value, shape) or (optional and not value), f"needs {shape} as its {name}")
    return value


def yielded(body: Body, terminator: str) -> Sequence[str]:
    """The types that a region hands on. It must be one block, which ends in that terminator."""
    ending = body.contents.ending
    if body.contents.blocks != 1 or ending is None or ending.name != terminator:
        raise Violation(f"needs one block that ends in '{terminator}'")
    return ending.operand_types
