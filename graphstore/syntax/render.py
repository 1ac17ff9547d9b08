"""The text of one kind of op: in its custom syntax if that reads back as the same op, else generic."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from graphstore.syntax.custom import syntaxes
from graphstore.syntax.distinct import Kinds
from graphstore.syntax.form import Body, Form
from graphstore.syntax.holes import placeholder
from graphstore.syntax.parser import Closed, Parser, RegionOpens
from graphstore.syntax.scanner import ParseError
from graphstore.syntax.writer import INDENT, REGION, Writer

_SHAPE = re.compile(r"tensor<(?:[0-9]+x)+")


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
    first_region_last: bool
    """Whether its first region is written after the others. The lists above are in written order."""
    folded: bool
    """Whether the text stands for the ops in the op's region too, and the regions above are the first's."""


class Renderer:
    def __init__(self, kinds: Kinds, spellings: Mapping[str, str], *, generic: bool) -> None:
        self._kinds = kinds
        self._spellings = spellings
        self._generic = generic
        self._verdicts: dict[str, bool] = {}

    def render(self, op: int) -> Rendering:
        tried = not self._generic and bool(self._kinds.has_syntax[op])
        form = self._kinds.form(op, placeholder, wrapped=tried)
        custom = tried and self._fits_syntax(op, form)
        writer = _write(form, self._spellings, custom=custom)
        regions = _as_written(writer)
        return Rendering(
            segments=writer.text().split(REGION),
            labelled=[region.contents.labelled for region in regions],
            elided=[region.ends_bare for region in regions],
            custom=custom,
            shares_arguments=len(regions) == 2 and [] != regions[0].arguments == regions[1].arguments,
            first_region_last=bool(regions and writer.regions[0].written),
            folded=writer.folded is not None,
        )

    def _fits_syntax(self, op: int, form: Form) -> bool:
        """A syntax sees which of an op's shapes are equal, but not their sizes, so one trial serves many kinds."""
        if (printed_if := syntaxes()[form.name].printed_if) and not printed_if(form):
            return False
        shapes = dict.fromkeys(_SHAPE.findall("".join([*form.operand_types, *form.result_types])))
        marks = {shape: f"<shape {index} " for index, shape in enumerate(shapes)}
        key = _SHAPE.sub(lambda shape: marks.get(shape[0], shape[0]), repr(form))
        if key not in self._verdicts:
            self._verdicts[key] = _reads_back(self._kinds.form(op, wrapped=True))
        return self._verdicts[key]


def _as_written(writer: Writer) -> list[Body]:
    return sorted((body for body in writer.regions if body.written is not None), key=lambda body: body.written or 0)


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
    try:
        writer = _write(op, {}, custom=True)
        text = writer.text().replace(REGION, "").replace(INDENT, "")
        closed = [Closed(None, region.contents) for region in _as_written(writer)]
        parser = Parser(text, 0, syntaxes(), closed=closed)
        parsed = parser.statement()
    except (LookupError, ValueError, ParseError, RegionOpens):
        return False
    regions = [writer.folded] if writer.folded else writer.regions
    return parser.position == len(text) and len(regions) == len(op.regions) and parsed == replace(op, regions=regions)
