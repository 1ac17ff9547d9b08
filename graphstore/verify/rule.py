"""What a dialect's rules are written with."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from graphstore.errors import counted
from graphstore.ir.arrays import Ints
from graphstore.ir.tables import Tables
from graphstore.syntax import canonical
from graphstore.syntax.form import Form


class Violation(Exception):  # noqa: N818 - becomes an Error once its op is known
    """Its message continues a sentence that starts with the op's name."""


class Rule(NamedTuple):
    """`check` takes the op's form and, if `related` finds another op for it, that one's form or None."""

    ops: tuple[str, ...]
    check: Callable[..., None]
    related: Callable[[Tables, Ints], Ints] | None = None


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
