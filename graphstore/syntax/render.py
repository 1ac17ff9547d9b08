"""The text of one kind of op: in its custom syntax if that reads back as the same op, else generic."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from graphstore.syntax.custom import syntaxes
from graphstore.syntax.distinct import Kinds
from graphstore.syntax.form import Form
from graphstore.syntax.holes import placeholder
from graphstore.syntax.parser import Closed, Parser, RegionOpens
from graphstore.syntax.scanner import ParseError
from graphstore.syntax.writer import INDENT, REGION, Writer


@dataclass(frozen=True)
class Rendering:
    segments: list[str]
    """The text from the op's name to its first region, between each two regions, and after the last."""
    labelled: list[bool]
    """By region: whether its first block needs its label."""
    elided: list[bool]
    """By region: whether its terminator is left out."""
    custom: bool
    shares_arguments: bool
    """Whether one list of names serves the arguments of both its regions."""
    folded: bool
    """Whether the text stands for the ops in the op's region too, and the regions above are the first's."""


def render(kinds: Kinds, op: int, spellings: Mapping[str, str], *, generic: bool) -> Rendering:
    custom = not generic and bool(kinds.has_syntax[op]) and _reads_back(kinds.form(op, wrapped=True))
    writer = _write(kinds.form(op, placeholder, wrapped=custom), spellings, custom=custom)
    regions = [region for region in writer.regions if region.written is not None]
    return Rendering(
        segments=writer.text().split(REGION),
        labelled=[region.contents.labelled for region in regions],
        elided=[region.ends_bare for region in regions],
        custom=custom,
        shares_arguments=len(regions) == 2 and [] != regions[0].arguments == regions[1].arguments,
        folded=writer.folded is not None,
    )


def _write(op: Form, spellings: Mapping[str, str], *, custom: bool) -> Writer:
    writer = Writer(op, spellings)
    if custom:
        writer.write(op.name)
        syntaxes()[op.name].print(writer, op)
    else:
        writer.generic_op(op)
    writer.write(writer.location(op.location))
    return writer


def _reads_back(op: Form) -> bool:
    if not syntaxes()[op.name].printed_if(op):
        return False
    try:
        writer = _write(op, {}, custom=True)
        text = writer.text().replace(REGION, "").replace(INDENT, "")
        closed = [Closed(None, region.contents) for region in writer.regions if region.written is not None]
        parser = Parser(text, 0, syntaxes(), closed=closed)
        parsed = parser.statement()
    except (LookupError, ValueError, ParseError, RegionOpens):
        return False
    regions = [writer.folded] if writer.folded else writer.regions
    return parser.position == len(text) and len(regions) == len(op.regions) and parsed == replace(op, regions=regions)
