"""One statement as the grammar sees it: an op's own text, with tokens for values and no nested statements.

A form lives only while its statement is parsed or printed, and stands for all instances of it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple


class Argument(NamedTuple):
    name: str
    type: str
    location: str | None = None


class Ending(NamedTuple):
    """The op that ends a region, from which some syntaxes take their result types."""

    name: str
    operand_types: tuple[str, ...]


class Contents(NamedTuple):
    """What a statement may know of the statements in one of its regions."""

    blocks: int = 0
    """0, 1, or 2 for any more."""
    labelled: bool = False
    """Whether the first block has, or needs, a label."""
    ending: Ending | None = None


@dataclass
class Body:
    """A region of a form."""

    contents: Contents = field(default_factory=Contents)
    arguments: list[Argument] = field(default_factory=list)
    """Those of the first block."""
    implied: "list[Form]" = field(default_factory=list)
    """Ops that the statement stands for. They follow any that are written in the region."""
    written: int | None = None
    """Which of the statement's pairs of braces holds the region, if one does."""
    ends_bare: bool = field(default=False, compare=False)
    """For printing: its only block ends in an op that has nothing but a name and its parent's location."""


@dataclass
class Form:
    name: str
    operands: list[str] = field(default_factory=list)
    operand_types: list[str] = field(default_factory=list)
    result_types: list[str] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)
    properties: dict[str, str] = field(default_factory=dict)
    """Properties that are no dictionary, or an empty one, are held whole under the name ''."""
    successors: list[str] = field(default_factory=list)
    regions: list[Body] = field(default_factory=list)
    location: str | None = None
    results: list[tuple[str, int]] = field(default_factory=list)
    """A name for each group of results, and how many it names."""


def implied_name(index: int) -> str:
    """What an implied op calls a value that has no name in the text."""
    return f"%implied {index}"


def implied_arguments(types: list[str], location: str | None) -> list[Argument]:
    return [Argument(implied_name(-1 - index), type, location) for index, type in enumerate(types)]


def implied_body(op: Form, terminator: str, arguments: Iterable[Argument] = ()) -> Body:
    """A region that holds the op, and a terminator that hands on its results."""
    contents = Contents(1, False, Ending(terminator, tuple(op.result_types)))
    return Body(contents, list(arguments), [op, implied_terminator(terminator, op)])


def implied_terminator(name: str, op: Form) -> Form:
    """A terminator that hands on the results of the op."""
    results = [implied_name(index) for index in range(len(op.result_types))]
    op.results = [(result, 1) for result in results]
    return Form(name, results, list(op.result_types), location=op.location)
