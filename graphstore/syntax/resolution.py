"""Finds the value or block that each name in an op stands for, once all definitions are read."""

import re

import numpy as np
import polars as pl

from graphstore.errors import counted
from graphstore.ir.arrays import (
    NONE,
    Ints,
    codes,
    distinct,
    find,
    firsts,
    full,
    intern,
    ints,
    inverse,
    lookup,
    mask_of,
    pair,
    run_starts,
    where,
)
from graphstore.ir.tables import TEXT, Tables, rows
from graphstore.syntax import canonical
from graphstore.syntax.expansion import Expansion, hole_places
from graphstore.syntax.scanner import ParseError
from graphstore.syntax.scopes import Scopes


def resolved_uses(expansion: Expansion, tables: Tables) -> pl.DataFrame:
    uses, names = expansion.instances("uses"), expansion.names.texts
    name_codes, name_members = _split(names)
    op, value = uses.ids("op", expansion.op_starts), uses.ids("value", expansion.value_starts)
    places = hole_places(uses, "hole", expansion.names)
    named, members = where(places != NONE), ints(tables.values, "member")
    value_names = codes(tables.values["name"])
    defined = where((value_names != NONE) & (members == 0))
    scopes = Scopes(tables, defined, value_names[defined])
    found = lookup(defined, scopes.resolve(op[named], name_codes[places[named]]))
    _check_definitions(expansion, tables, scopes, defined)

    def fault(use: int, complaint: str) -> ParseError:
        return _error(expansion, uses.statement[use], names[int(places[use])].partition("#")[0], complaint, last=True)

    if len(undefined := named[found == NONE]):
        raise fault(undefined[0], "is not defined, or not in a region around this op")
    member, spaced = name_members[places[named]], uses["member"][named]
    if len(twice := named[(member > 0) & (spaced > 0)]):
        raise fault(twice[0], "is followed by two result numbers")
    member += spaced
    value[named] = np.minimum(found + member, len(members) - 1)
    if len(beyond := where((members[value[named]] != member) | (value[named] != found + member))):
        size = 1 + int(np.argmax(np.append(members[found[beyond[0]] + 1 :], 0) == 0))
        raise fault(named[beyond[0]], f"stands for {counted(size, 'value')}, so it has no #{member[beyond[0]]}")

    types = expansion.types(uses)
    declared, actual = codes(types), codes(tables.values["type"])[value]
    differing = where(declared != actual)
    for use in differing[firsts(intern(declared[differing], actual[differing]))]:
        wanted, has = types[int(use)], tables.values.item(int(value[use]), "type")
        if not canonical.same_type(wanted, has):
            raise fault(use, f"has type {has}, but is used as {wanted}")
    return rows("uses", op=op, index=uses["index"], value=value)


def _split(names: pl.Series) -> tuple[Ints, Ints]:
    """The code of each name without its number, and that number: `%x#1` is member 1 of `%x`."""
    bare, members, numbered = codes(names).copy(), full(len(names), 0), _numbered(names)
    ids, unique = distinct(names.gather(numbered))
    parts = unique.str.split_exact("#", 1).struct
    bare[numbered], members[numbered] = codes(parts[0].cast(TEXT))[ids], parts[1].cast(pl.Int32).to_numpy()[ids]
    return bare, members


def _numbered(names: pl.Series) -> Ints:
    """The rows whose name has a `#`."""
    code = codes(names)
    some_row = inverse(code, code.max(initial=0) + 2)
    present = where(some_row[:-1] != NONE)
    numbered = names.gather(some_row[present]).cast(pl.String).str.contains("#", literal=True).to_numpy()
    return where(mask_of(present[numbered], len(some_row)).take(code))


def _check_definitions(expansion: Expansion, tables: Tables, scopes: Scopes, defined: Ints) -> None:
    def fault(value: int, complaint: str) -> ParseError:
        statement = int(np.searchsorted(expansion.value_starts, value, "right")) - 1
        return _error(expansion, statement, tables.values.item(int(value), "name"), complaint)

    if len(numbered := _numbered(tables.values["name"])):
        raise fault(numbered[0], "can't be defined with a result number")
    inner, outer = scopes.shadowing()
    if len(again := np.concatenate([scopes.repeats(), inner[~scopes.comes_later(outer, inner)]])):
        raise fault(defined[again.min()], "is already defined")


def resolved_successors(expansion: Expansion, tables: Tables) -> pl.DataFrame:
    successors, labels = expansion.instances("successors"), expansion.labels.texts
    op, places = successors.ids("op", expansion.op_starts), hole_places(successors, "hole", expansion.labels)
    region, label = ints(tables.blocks, "region"), codes(tables.blocks["label"])
    labelled = where(label != NONE)
    keys = pair(region[labelled], label[labelled])
    order = np.argsort(keys, kind="stable")
    if len(repeated := labelled[order[~run_starts(keys[order])]]):
        statement, name = int(np.argmax(expansion.own_block == repeated[0])), tables.blocks["label"][int(repeated[0])]
        raise _error(expansion, statement, name, "already labels a block of this region")
    wanted = pair(lookup(region, ints(tables.ops, "block")[op]), codes(labels)[places])
    block = lookup(labelled[order], find(keys[order], wanted))
    if len(missing := where(block == NONE)):
        name = labels[int(places[missing[0]])]
        raise _error(expansion, successors.statement[missing[0]], name, "labels no block of this region")
    return rows("successors", op=op, index=successors["index"], block=block)


def _error(expansion: Expansion, statement: int, name: str, complaint: str, *, last: bool = False) -> ParseError:
    """An error at the name's first, or last, appearance in the first line of a statement."""
    text, start = expansion.outline.source.text(), expansion.statements.offset(statement)
    line_end = text.find("\n", start) % (len(text) + 1)
    places = re.compile(re.escape(name) + r"(?![\w$.\-])").finditer(text, start, line_end)
    offsets = [place.start() for place in places] or [start]
    return ParseError(offsets[-1 if last else 0], f"{name} {complaint}")
