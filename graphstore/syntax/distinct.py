"""Sorts the ops of compact tables into kinds that print alike, and builds the form of each kind."""

import re
import weakref
from collections import defaultdict
from collections.abc import Callable
from enum import IntEnum
from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from graphstore.facts import Trait, ops_with
from graphstore.ir.arrays import (
    NONE,
    Groups,
    Ints,
    Mask,
    Texts,
    arange,
    codes,
    distinct,
    full,
    intern,
    ints,
    lookup,
    mask_of,
    one_of,
    where,
)
from graphstore.ir.tables import SPELLING, Tables
from graphstore.syntax import canonical
from graphstore.syntax.custom import syntaxes
from graphstore.syntax.form import Argument, Body, Contents, Ending, Form, implied_terminator
from graphstore.syntax.holes import BARE_ID
from graphstore.syntax.patterns import Slot


class Token(IntEnum):
    """What a form holds in place of the text in which the ops of one kind differ."""

    OPERAND = 0
    ARGUMENT = 1
    SUCCESSOR = 2
    LOCATION = 3
    ARGUMENT_LOCATION = 4
    ATTRIBUTE = 5
    REFERENCE = 6
    SYMBOL_NAME = 7
    CONSTANT = 8
    """A value of the type of the op's result."""

    def text(self, index: int, shift: int) -> str:
        """Valid MLIR, so that a form can be printed and read back, from which `slot` recovers the numbers."""
        return self.template(shift).format(index)

    def template(self, shift: int) -> str:
        """The same, with braces for the index."""
        return _TOKEN_SPELLINGS[self].format(f"t{self:d}_{{}}_{shift}")


_TOKEN_SPELLINGS = ("%{}", "%{}", "^{}", "loc(#{})", "loc(#{})", "#{}", "@{}", "{}", 'dense<"{}">')
_TOKEN_NUMBERS = re.compile(r"t(\d)_(\d+)_(\d)")


@lru_cache(maxsize=1 << 15)
def slot(token: str) -> Slot:
    [(kind, index, shift)] = _TOKEN_NUMBERS.findall(token)
    return Slot(int(kind), int(index), int(shift))


class Kinds:
    """Ops of one kind agree in all but their tokens, and in what ends each of their regions."""

    @classmethod
    def of(cls, tables: Tables) -> "Kinds":
        """Kept as long as the tables are, since they are verified and then printed."""
        if cls not in tables.memos:
            tables.memos[cls] = cls(weakref.proxy(tables))
        kinds: Kinds = tables.memos[cls]
        return kinds

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.has_syntax = tables.named(*syntaxes())
        self._entry = tables.region_blocks.nth(arange(len(tables.regions)), 0)
        self._ending = lookup(
            tables.block_ops.last(arange(len(tables.blocks))),
            tables.region_blocks.last(arange(len(tables.regions))),
        )
        self._has_location = tables.ops["location"].is_not_null().to_numpy()
        self._located_values = tables.values["location"].is_not_null().to_numpy()
        self._properties = tables.attributes["property"].to_numpy()
        self._used_values = ints(tables.uses, "value")
        self._names = Texts(tables.ops["name"])
        self._types = Texts(tables.values["type"])
        self._attribute_names = Texts(tables.attributes["name"])
        self._tokens: dict[object, list[str]] = defaultdict(list)

    @cached_property
    def attribute_values(self) -> tuple[Ints, pl.Series]:
        return distinct(self.tables.attributes["value"])

    @cached_property
    def attribute_tokens(self) -> Ints:
        """By attribute: the token that stands for its value, or NONE where a syntax may need to see it."""
        attributes = self.tables.attributes
        ids, values = self.attribute_values
        spelled = self.tables.definitions.filter(pl.col("kind") == SPELLING)["name"]
        is_open = (~values.is_in(spelled.implode()) & (values != canonical.UNIT)).to_numpy()[ids]
        is_open = is_open & ~one_of(attributes["name"], "")
        is_name = values.str.contains(f'^"{BARE_ID}"$').to_numpy()[ids] & one_of(attributes["name"], "sym_name")
        is_reference = values.str.contains(f"^@{BARE_ID}$").to_numpy()[ids]
        op = ints(attributes, "op")
        unseen = ~self.has_syntax[op] | (~self._properties & (self.tables.op_regions.counts[op] == 0))
        cases = {
            NONE: ~is_open,
            Token.ATTRIBUTE: unseen,
            Token.SYMBOL_NAME: is_name,
            Token.REFERENCE: is_reference,
            Token.CONSTANT: self._typed_as_result(~unseen),
        }
        return np.select([*cases.values()], np.array([*cases], np.int32), NONE)

    def _typed_as_result(self, candidates: Mask) -> Mask:
        """By attribute: whether it is a candidate, and the value of a constant with the same type."""
        tables = self.tables
        op = ints(tables.attributes, "op")
        is_constant = tables.named(*ops_with(Trait.CONSTANT)) & (tables.op_results.counts == 1)
        rows = where(candidates & is_constant[op])
        types = tables.values["type"].gather(tables.op_results.nth(op[rows], 0))
        alike = pl.col("value").cast(pl.String).str.ends_with(pl.format(" : {}", pl.lit(types)))
        return mask_of(rows[tables.attributes[rows].select(alike).to_series().to_numpy()], len(op))

    @cached_property
    def untyped(self) -> list[Ints]:
        """Columns by op, in which ops agree if all does that is outside their regions, types aside."""
        tables, tokens = self.tables, self.attribute_tokens
        attribute_columns = [
            self._attribute_names.codes * 2 + self._properties,
            np.where(tokens == NONE, self.attribute_values[0], -1 - tokens),
        ]
        spelled_by_program = one_of(tables.definitions["kind"], SPELLING).any()
        return [
            self._names.codes * 2 + self._has_location,
            tables.op_attributes.intern(attribute_columns),
            *([tables.op_successors.counts] if len(tables.successors) else []),
            *([tables.layout.program] if spelled_by_program else []),
        ]

    @cached_property
    def _own(self) -> Ints:
        """Kinds by all that is outside the op's regions."""
        tables, types = self.tables, self._types.codes
        return intern(
            *self.untyped, tables.op_uses.intern([types[self._used_values]]), tables.op_results.intern([types])
        )

    @cached_property
    def outline(self) -> Ints:
        """By op: its kind."""
        tables = self.tables
        arguments = tables.block_arguments.intern([self._types.codes * 2 + self._located_values])
        regions = [
            np.minimum(tables.region_blocks.counts, 2) * 4 + self._labelled * 2 + self._ends_bare,
            lookup(arguments, self._entry),
            lookup(self._own, self._ending),
        ]
        return intern(self._own, tables.op_regions.intern(regions))

    @cached_property
    def _labelled(self) -> Mask:
        tables = self.tables
        return lookup((tables.block_arguments.counts > 0) | (tables.block_ops.counts == 0), self._entry, False)

    @cached_property
    def _bare(self) -> Mask:
        """By op: whether it has no result, attribute or successor, and holds nothing."""
        tables = self.tables
        bare: Mask = tables.layout.last == arange(len(tables.ops))
        for owners in (tables.value_owner, ints(tables.attributes, "op"), ints(tables.successors, "op")):
            bare[owners] = False
        return bare

    @cached_property
    def _ends_bare(self) -> Mask:
        tables, ending = self.tables, self._ending
        locations = codes(tables.ops["location"])
        bare: Mask = lookup(self._bare & (tables.op_uses.counts == 0), ending, False)
        bare &= lookup(locations, ending) == locations[ints(tables.regions, "op")]
        bare &= tables.region_blocks.counts == 1
        return bare

    @cached_property
    def wraps(self) -> Mask:
        """By op: whether it holds only one op and a bare terminator of its results, all from one place.

        If its block has arguments, they are that op's operands.
        """
        tables, layout = self.tables, self.tables.layout
        folding = tables.named(*(name for name, syntax in syntaxes().items() if syntax.folds))
        ops = where(folding & (tables.op_regions.counts == 1))
        region = tables.op_regions.nth(ops, 0)
        block = self._entry[region]
        two_ops = (tables.region_blocks.counts[region] == 1) & (lookup(tables.block_ops.counts, block) == 2)
        ops, block = ops[two_ops], block[two_ops]
        wrapped, terminator = ops + 1, layout.last[ops + 1] + 1
        fits = self._bare[terminator] & (tables.op_regions.counts[terminator] == 0)
        fits &= self._uses_exactly(terminator, tables.op_results, wrapped)

        locations, applied = codes(tables.ops["location"]), tables.block_arguments.counts[block] > 0
        arguments = tables.block_arguments.of(block)
        elsewhere = codes(tables.values["location"])[arguments] != locations[tables.value_owner[arguments]]
        fits &= ~np.isin(ops, tables.value_owner[arguments[elsewhere]])
        fits[applied] &= self._uses_exactly(wrapped[applied], tables.block_arguments, block[applied])
        # Without a location an op's place is its line, and MLIR keeps an island's lines as they were.
        lines = ints(tables.ops, "line")
        for inner in (wrapped, terminator):
            fits &= (locations[inner] == locations[ops]) & (
                applied | self._has_location[ops] | (lines[inner] == lines[ops])
            )
        wraps = mask_of(ops[fits], len(tables.ops))
        wraps[wrapped[fits]] = False
        return wraps

    def _uses_exactly(self, users: Ints, values: Groups, owners: Ints) -> Mask:
        """Whether each user's operands are its owner's values, in order."""
        uses = self.tables.op_uses
        exact: Mask = uses.counts[users] == values.counts[owners]
        users, owners = users[exact], owners[exact]
        differs = self._used_values[uses.of(users)] != values.of(owners)
        exact[np.repeat(where(exact), uses.counts[users])[differs]] = False
        return exact

    @cached_property
    def with_wrapped(self) -> Ints:
        """By op: its kind, told apart also by the op that it wraps."""
        wrapped = full(len(self.outline))
        wrappers = where(self.wraps)
        wrapped[wrappers] = self.outline[wrappers + 1]
        return intern(self.outline, wrapped)

    @cached_property
    def arguments(self) -> Groups:
        """By op: the arguments of the first block of each of its regions."""
        tables = self.tables
        entries = self._entry[tables.op_regions.rows]
        values = tables.block_arguments.of(entries[entries != NONE])
        grouped = Groups.by_row(tables.value_owner[values], len(tables.ops))
        return Groups(grouped.starts, values)

    def form(self, op: int, mark: Callable[[str], str] = str, *, wrapped: bool = False, shift: int = 0) -> Form:
        """The form of an op, with each token passed through `mark`, and if `wrapped`, with any op it wraps."""
        tables = self.tables

        def token(kind: Token, index: int = 0) -> str:
            return mark(kind.text(index, shift))

        operand_types = self._operand_types(op)
        form = Form(
            name=self._names[op],
            operands=self._first_tokens(Token.OPERAND, shift, mark, len(operand_types)),
            operand_types=operand_types,
            result_types=self._types.at(tables.op_results[op]),
            successors=[token(Token.SUCCESSOR, index) for index in range(tables.op_successors.counts[op])],
            location=mark(Token.LOCATION.text(0, 0)) if self._has_location[op] else None,
        )
        for index, row in enumerate(tables.op_attributes[op].tolist()):
            name, value, is_property = self._attribute(row)
            if (kind := self.attribute_tokens[row]) == Token.CONSTANT:
                value = mark(f"{Token.CONSTANT.text(index, shift)} : {form.result_types[0]}")
            elif kind != NONE:
                value = f'"{token(Token(kind), index)}"' if kind == Token.SYMBOL_NAME else token(Token(kind), index)
            (form.properties if is_property else form.attributes)[name] = value
        before = 0
        for region in tables.op_regions[op].tolist():
            values = tables.block_arguments[self._entry[region]] if self._entry[region] != NONE else arange(0)
            names = self._first_tokens(Token.ARGUMENT, shift, mark, before + len(values))
            arguments = [
                Argument(names[index], type, token(Token.ARGUMENT_LOCATION, index) if located else None)
                for index, (type, located) in enumerate(
                    zip(self._types.at(values), self._located_values[values].tolist(), strict=True), before
                )
            ]
            form.regions.append(Body(self._contents(region), arguments, ends_bare=bool(self._ends_bare[region])))
            before += len(arguments)
        if wrapped and self.wraps[op]:
            inner = self.form(op + 1, mark, shift=1)
            form.regions[0].implied = [
                inner,
                implied_terminator(self._names[self.tables.layout.last[op]], inner),
            ]
        return form

    def _first_tokens(self, kind: Token, shift: int, mark: Callable[[str], str], count: int) -> list[str]:
        made = self._tokens[kind, shift, mark]
        made += map(mark(kind.template(shift)).format, range(len(made), count))
        return made[:count]

    def _contents(self, region: int) -> Contents:
        last = int(self._ending[region])
        ending = None if last == NONE else Ending(self._names[last], tuple(self._operand_types(last)))
        return Contents(min(int(self.tables.region_blocks.counts[region]), 2), bool(self._labelled[region]), ending)

    def _operand_types(self, op: int) -> list[str]:
        return self._types.at(self._used_values[self.tables.op_uses[op]])

    def _attribute(self, row: int) -> tuple[str, str, bool]:
        ids, values = self.attribute_values
        value = values[int(ids[row])] if self.attribute_tokens[row] == NONE else ""
        return self._attribute_names[row], value, self._properties[row]
