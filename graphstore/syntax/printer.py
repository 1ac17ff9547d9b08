"""Tables to text."""

import re
from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum

import numpy as np
import polars as pl
import pyarrow as pa

from graphstore.ir import tables as schema
from graphstore.ir.arrays import (
    Ints,
    Mask,
    arange,
    distinct,
    firsts,
    full,
    ints,
    lookup,
    offsets,
    pair,
    where,
)
from graphstore.ir.combine import select
from graphstore.ir.tables import Tables
from graphstore.syntax.custom import DEFAULT_DIALECTS
from graphstore.syntax.distinct import Kinds, Token, slot
from graphstore.syntax.families import families, shapes_of
from graphstore.syntax.holes import BARE_ID, DIMENSIONS, SHAPE_START, split_placeholders
from graphstore.syntax.labels import label_lines
from graphstore.syntax.naming import block_labels, value_names
from graphstore.syntax.patterns import Patterns, Pool, Resolver, Slot
from graphstore.syntax.render import Renderer, Rendering
from graphstore.threads import in_background, mapped_ahead

_LINES_AT_ONCE = 1 << 15
_SHAPE = re.compile(f"(?<={SHAPE_START})({DIMENSIONS})")


class _Extra(IntEnum):
    """Slots beyond a form's own tokens."""

    INDENT = len(Token)
    RESULT = len(Token) + 1
    RESULT_SEPARATOR = len(Token) + 2
    DIALECT = len(Token) + 3
    LABEL_LINE = len(Token) + 4
    OPERAND_SHAPE = len(Token) + 5
    RESULT_SHAPE = len(Token) + 6


def print_program(tables: Tables, *, generic: bool = False) -> Iterator[bytes | memoryview]:
    """The UTF-8 text, in chunks, of the one program that the compact tables hold."""
    yield _definitions(tables, schema.LEADING_ALIAS)
    yield from _Printer(tables, generic).chunks()
    yield _definitions(tables, schema.TRAILING_ALIAS)
    yield _definitions(tables, schema.RESOURCES)


def print_programs(tables: Tables, *, generic: bool = False) -> list[bytes]:
    """The text of each program. Those without aliases or resources are printed in one go."""
    alone = np.unique(ints(tables.definitions, "program")).tolist()
    texts = {program: b"".join(print_program(select(tables, [program]), generic=generic)) for program in alone}
    if together := [program for program in range(len(tables.programs)) if program not in texts]:
        plain = select(tables, together)
        texts |= zip(together, _Printer(plain, generic).programs(), strict=True)
    return [texts[program] for program in range(len(tables.programs))]


def _definitions(tables: Tables, kind: str) -> bytes:
    line = pl.format("\n{}\n", "text") if kind == schema.RESOURCES else pl.format("{} = {}\n", "name", "text")
    text: str = tables.definitions.filter(pl.col("kind") == kind).select(line.str.join("")).item()
    return text.encode()


class _Printer:
    """Renders each kind of op once, puts the lines of all ops in order, and fills in their slots."""

    def __init__(self, tables: Tables, generic: bool) -> None:
        self.tables = tables
        self.kinds = Kinds.of(tables)
        self.patterns = Patterns()
        self.label_pattern = self.patterns.add([Slot(_Extra.LABEL_LINE)])
        spelled = tables.definitions.filter(pl.col("kind") == schema.SPELLING)
        self.spellings: dict[str, str] = dict(spelled.select("name", "text").iter_rows())
        self._render(generic)

    def _render(self, generic: bool) -> None:
        """Finds the ops that print a statement of their own, and for each the patterns of its lines."""
        layout = self.tables.layout
        kind, self.of_any_size = families(self.kinds, wrapped=not generic)
        samples = firsts(kind)
        renderer = Renderer(self.kinds, self.spellings, generic=generic)
        renderings: dict[int, Rendering] = {}

        def render_all(ops: Mask) -> None:
            for number in where(np.bincount(kind[ops], minlength=len(samples)) > 0).tolist():
                if number not in renderings:
                    renderings[number] = renderer.render(int(samples[number]))

        def by_op(attribute: str) -> Mask:
            flags = np.zeros(len(samples), dtype=bool)
            flags[list(renderings)] = [getattr(rendering, attribute) for rendering in renderings.values()]
            return flags[kind]

        if not generic:
            render_all(self.kinds.wraps)
        self.folded = by_op("folded")
        self.shown = ~lookup(self.folded, layout.parent, False)
        render_all(self.shown)
        self.custom = by_op("custom")
        self.rotated = by_op("first_region_last") & self.shown
        self.sharing = where(by_op("shares_arguments") & self.shown)

        first_pattern, braces, labelled, elided = full(len(samples)), full(len(samples), 0), [False], [False]
        for number, rendering in renderings.items():
            ids = self._add_patterns(rendering, int(samples[number]))
            first_pattern[number], braces[number] = ids[0], len(rendering.labelled)
            labelled += [*rendering.labelled, False]
            elided += [*rendering.elided, False]
        self.head_pattern, self.braces = first_pattern[kind], braces[kind]
        self.labels_next_region = np.array(labelled)
        """By pattern: whether the first block of the region that it opens needs its label."""
        self.elides_terminator = np.array(elided)
        """By pattern, of the same region."""

    def _add_patterns(self, rendering: Rendering, op: int) -> list[int]:
        head: list[str | Slot] = []
        for index in range(results := self.tables.op_results.counts[op]):
            head += [Slot(_Extra.RESULT_SEPARATOR, index)] * (index > 0) + [Slot(_Extra.RESULT, index)]
        head.append(" = " if results else "")
        segments = list(rendering.segments)
        dialect, _, rest = segments[0].partition(".")
        if rendering.custom and dialect in DEFAULT_DIALECTS.values():
            head.append(Slot(_Extra.DIALECT))
            segments[0] = rest
        shapes = self._shape_slots(op) if self.of_any_size[op] else {}
        return [
            self.patterns.add([Slot(_Extra.INDENT), *(head if place == 0 else []), *_parts(segment + "\n", shapes)])
            for place, segment in enumerate(segments)
        ]

    def _shape_slots(self, op: int) -> dict[str, Slot]:
        """For each shape among the types of an op, and of any that it wraps."""
        slots: dict[str, Slot] = {}
        for shift in range(1 + self.kinds.wraps[op]):
            form = self.kinds.form(op + shift)
            for kind, types in ((_Extra.OPERAND_SHAPE, form.operand_types), (_Extra.RESULT_SHAPE, form.result_types)):
                slots |= {s: Slot(kind, index, shift) for index, t in enumerate(types) for s in _SHAPE.findall(t)}
        return slots

    def chunks(self) -> Iterator[memoryview]:
        patterns, subjects, fill = self._filler()
        batches = (slice(start, start + _LINES_AT_ONCE) for start in range(0, len(patterns), _LINES_AT_ONCE))
        return mapped_ahead(lambda batch: _joined(fill(patterns[batch], subjects[batch])), batches)

    def programs(self) -> Iterator[bytes]:
        patterns, subjects, fill = self._filler()
        roots = self.tables.layout.roots
        starts = where(np.isin(subjects, roots) & (patterns == self.head_pattern[np.minimum(subjects, roots[-1])]))
        for lines in map(slice, starts, [*starts[1:], None]):
            yield bytes(_joined(fill(patterns[lines], subjects[lines])))

    def _filler(self) -> tuple[Ints, Ints, Callable[[Ints, Ints], pa.Array]]:
        names = in_background(lambda: value_names(self.tables, self._printed_values(), self._twin_arguments()))
        patterns, subjects, labelled = self._lines()
        pool = Pool()
        return patterns, subjects, self.patterns.filler(pool, self._resolvers(pool, labelled, *names.result()))

    def _lines(self) -> tuple[Ints, Ints, Mask]:
        """The pattern and subject of each line in order, and which blocks print a label."""
        tables, layout = self.tables, self.tables.layout
        region_op, region_index = ints(tables.regions, "op"), ints(tables.regions, "index")
        # The op whose statement has the region's braces.
        host = np.where(self.shown[region_op], region_op, region_op - 1)
        braced = ~self.folded[region_op] & (region_index < self.braces[host])
        written = np.where(self.rotated[host], (region_index - 1) % np.maximum(self.braces[host], 1), region_index)
        opening = np.where(braced, self.head_pattern[host] + written, 0)
        elided = tables.block_ops.last(tables.region_blocks.nth(where(self.elides_terminator[opening]), 0))
        shown = self.shown.copy()
        shown[elided] = False
        left_out = np.isin(region_op, elided)
        braced[left_out], opening[left_out] = False, 0
        ops = where(shown)

        block_region, block_index = ints(tables.blocks, "region"), ints(tables.blocks, "index")
        labelled = (block_index > 0) | self.labels_next_region[opening][block_region]
        regions, blocks = where(braced), where(labelled)
        label_regions = block_region[blocks]

        # Between two ops' heads, inner regions close first; one op's labels and braces keep their order.
        in_regions = np.concatenate([label_regions, regions])
        before = np.concatenate([layout.block_pre[blocks], layout.region_end[regions]])
        within_op = pair(region_index[in_regions], np.concatenate([block_index[blocks], full(len(regions), 1 << 30)]))
        order = np.lexsort((within_op, pair(before, (1 << 30) - layout.depth[region_op[in_regions]])))
        other_patterns = np.concatenate([full(len(blocks), self.label_pattern), opening[regions] + 1])[order]
        other_subjects = np.concatenate([blocks, host[regions]])[order]
        places = offsets(shown.view(np.int8))[before[order]]
        patterns = np.insert(self.head_pattern[ops], places, other_patterns)
        subjects = np.insert(ops, places, other_subjects)
        self._put_first_regions_last(patterns, subjects)
        return patterns, subjects, labelled

    def _put_first_regions_last(self, patterns: Ints, subjects: Ints) -> None:
        """Moves the lines of each rotated op's first region, with the one that closes it, after the op's others."""
        if not self.rotated.any():
            return
        own = where((patterns != self.label_pattern) & np.isin(subjects, where(self.rotated)))
        lines = pl.DataFrame({"line": own, "op": subjects[own]}).group_by("op").agg("line")
        # Inner ops first, as moving an outer one's lines moves theirs.
        for head, first_end, *_, end in lines.sort("op", descending=True)["line"].to_list():
            for column in (patterns, subjects):
                column[head + 1 : end + 1] = np.roll(column[head + 1 : end + 1], head - first_end)

    def _printed_values(self) -> Mask:
        values = self.tables.values
        hidden_argument = lookup(self.folded[self.tables.block_owner], ints(values, "block"), False)
        return np.where(hidden_argument, False, lookup(self.shown, ints(values, "op"), True))

    def _twin_arguments(self) -> tuple[Ints, Ints]:
        first, second = (
            self.tables.block_arguments.of(self.tables.entry_block(self.sharing, index)) for index in (0, 1)
        )
        return first, second

    def _resolvers(self, pool: Pool, labelled: Mask, names: pl.Series, member: Ints) -> dict[int, Resolver]:
        tables, kinds = self.tables, self.kinds
        uses, definitions, separators = self._value_places(pool, names, member)
        labels = block_labels(tables, labelled)
        indent = self._indents()
        first_indent = pool.add(pl.Series(["  " * level for level in range(indent.max() + 1)]))
        blocks = where(labelled)
        block_indents = indent[tables.block_owner[blocks]]
        first_line = pool.add(label_lines(tables, blocks, block_indents, labels, names, self.spellings))
        first_label = pool.add(labels) if len(tables.successors) else 0
        op_locations, value_locations = (_places(pool, table["location"]) for table in (tables.ops, tables.values))
        value_ids, values = kinds.attribute_values
        first_value = pool.add(values)
        first_name = pool.add(values.str.extract(f'^"({BARE_ID})"$'))
        used, targets = ints(tables.uses, "value"), ints(tables.successors, "block")
        dialects = self._dialect_places(pool)
        shapes = _places(pool, tables.values["type"], shapes_of) if self.of_any_size.any() else arange(0)

        def attribute(ops: Ints, index: Ints) -> Ints:
            return value_ids[tables.op_attributes.at(ops, index)]

        return {
            Token.OPERAND: lambda ops, index: uses[used[tables.op_uses.at(ops, index)]],
            Token.ARGUMENT: lambda ops, index: uses[kinds.arguments.at(ops, index)],
            Token.SUCCESSOR: lambda ops, index: targets[tables.op_successors.at(ops, index)] + first_label,
            Token.LOCATION: lambda ops, _: op_locations[ops],
            Token.ARGUMENT_LOCATION: lambda ops, index: value_locations[kinds.arguments.at(ops, index)],
            Token.ATTRIBUTE: lambda ops, index: attribute(ops, index) + first_value,
            Token.CONSTANT: lambda ops, index: attribute(ops, index) + first_value,
            Token.REFERENCE: lambda ops, index: attribute(ops, index) + first_value,
            Token.SYMBOL_NAME: lambda ops, index: attribute(ops, index) + first_name,
            _Extra.INDENT: lambda ops, _: indent[ops] + first_indent,
            _Extra.RESULT: lambda ops, index: definitions[tables.op_results.at(ops, index)],
            _Extra.RESULT_SEPARATOR: lambda ops, index: separators[tables.op_results.at(ops, index)],
            _Extra.DIALECT: lambda ops, _: dialects[ops],
            _Extra.OPERAND_SHAPE: lambda ops, index: shapes[used[tables.op_uses.at(ops, index)]],
            _Extra.RESULT_SHAPE: lambda ops, index: shapes[tables.op_results.at(ops, index)],
            _Extra.LABEL_LINE: lambda subjects, _: np.searchsorted(blocks, subjects) + first_line,
        }

    def _value_places(self, pool: Pool, names: pl.Series, member: Ints) -> tuple[Ints, Ints, Ints]:
        """By value: its text as an operand, its text before the `=`, and the separator ahead of that."""
        tables = self.tables
        comma = pool.add(pl.Series([", ", ""]))
        nothing = comma + 1
        uses = arange(len(names)) + pool.add(names)
        definitions, later = uses.copy(), where(member > 0)
        leaders = tables.op_results.at(
            ints(tables.values, "op")[later], ints(tables.values, "index")[later] - member[later]
        )
        sizes = np.bincount(leaders, minlength=1)
        leaders = where(sizes > 0)
        for places, values, sign, numbers in (
            (definitions, leaders, ":", sizes[leaders] + 1),
            (uses, leaders, "#", member[leaders]),
            (uses, later, "#", member[later]),
        ):
            places[values] = arange(len(values)) + pool.add(
                names.gather(values) + sign + pl.Series(numbers).cast(pl.String)
            )
        definitions[later] = nothing
        return uses, definitions, np.where(member > 0, np.int32(nothing), np.int32(comma))

    def _indents(self) -> Ints:
        """By op: its depth, less one for each op around it that shares a line with the op it wraps."""
        layout = self.tables.layout
        wrappers = where(self.folded)
        steps = np.bincount(wrappers + 1, minlength=len(layout.depth) + 1)
        steps -= np.bincount(layout.last[wrappers] + 1, minlength=len(steps))
        return layout.depth - np.cumsum(steps[:-1], dtype=np.int32)

    def _dialect_places(self, pool: Pool) -> Ints:
        """By op of a default dialect: its dialect's name and a dot, or nothing where that is understood."""
        tables, parent = self.tables, self.tables.layout.parent
        places = full(len(tables.ops), pool.add(pl.Series([""])))
        for holder, dialect in DEFAULT_DIALECTS.items():
            ops = where(tables.ops["name"].cat.starts_with(dialect + ".").to_numpy())
            understood = lookup(tables.named(holder) & self.custom, parent[ops], dialect == "builtin")
            places[ops[~understood | tables.named("func.func")[ops]]] = pool.add(pl.Series([dialect + "."]))
        return places


def _joined(lines: pa.Array) -> memoryview:
    _, bounds, data = lines.buffers()
    return memoryview(data)[: np.frombuffer(bounds, dtype=np.int64)[-1]]


def _parts(text: str, shapes: Mapping[str, Slot]) -> Iterator[str | Slot]:
    for place, part in enumerate(split_placeholders(text)):
        if place % 2:
            yield Slot(_Extra.INDENT) if part == " " else slot(part)
        elif shapes:
            yield from (shapes[piece] if number % 2 else piece for number, piece in enumerate(_SHAPE.split(part)))
        else:
            yield part


def _places(pool: Pool, texts: pl.Series, part: Callable[[pl.Series], pl.Series] = pl.Series.clone) -> Ints:
    if texts.null_count() == len(texts):
        return arange(0)
    ids, unique = distinct(texts)
    return ids + pool.add(part(unique))
