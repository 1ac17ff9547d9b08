"""Steps that change an op's name and attributes."""

import numpy as np
import polars as pl

from graphstore.facts import Trait, facts_of
from graphstore.ir.arrays import (
    NONE,
    Ints,
    Mask,
    Texts,
    codes,
    distinct,
    find,
    firsts,
    intern,
    ints,
    lookup,
    mask_of,
    one_of,
    pair,
    where,
)
from graphstore.ir.tables import TEXT, Tables, rows
from graphstore.steps.editor import Editor, Ids, appended, with_cells
from graphstore.syntax import canonical
from graphstore.syntax.holes import BARE_ID
from graphstore.syntax.parser import parse_attribute
from graphstore.syntax.scanner import ParseError

_OP_NAME = r"^[A-Za-z_][A-Za-z0-9_$]*\.[A-Za-z0-9_$.]+$"
_NAME = f"(?:{canonical.PLAIN_STRING}|@{BARE_ID})"
_PLAIN = rf"^(?:{_NAME}|\[{_NAME}(?:, {_NAME})*\]|[1-9][0-9]{{0,8}} : i(?:32|64))$"
"""Names and numbers, of which a pass may set millions that all differ. These need no respelling."""


def set_attributes(editor: Editor, attributes: pl.DataFrame, *, overwrite: bool = True) -> None:
    """Gives each `op` the attribute `name`, with a `value` that is MLIR text. A later row overrides an earlier.

    Without `overwrite`, an op that has the attribute keeps its own value.
    """
    ops, names = ints(attributes, "op"), _keys(attributes["name"])
    last = pl.Series(pair(ops, codes(names))).is_last_distinct()
    ops, names, texts = ops[last.to_numpy()], names.filter(last), attributes["value"].filter(last)
    _set(editor, ops, names, respelled(editor.tables, ops, texts), overwrite)


def copy_attributes(editor: Editor, copies: pl.DataFrame, only: str | None = None) -> None:
    """Gives each `op` the attributes of its `source`, or those whose name matches the regular expression `only`."""
    groups, sources = editor.tables.op_attributes, ints(copies, "source")
    copied = editor.tables.attributes[groups.of(sources)]
    copied = copied.with_columns(op=np.repeat(ints(copies, "op"), groups.counts[sources]))
    if only is not None:
        copied = copied.filter(_matching(copied["name"], only))
    copied = copied.filter(pl.Series(pair(ints(copied, "op"), codes(copied["name"]))).is_last_distinct())
    _set(editor, ints(copied, "op"), copied["name"], copied["value"], overwrite=True)


def _set(editor: Editor, ops: Ints, names: pl.Series, values: pl.Series, overwrite: bool) -> None:
    tables = editor.tables
    existing = _rows_of(tables, ops, names)
    changed = lookup(codes(tables.attributes["value"]), existing) != codes(values)
    changed &= overwrite | (existing == NONE)
    if not changed.any():
        return
    was_property = lookup(tables.attributes["property"].to_numpy(), existing, False)
    added = rows("attributes", op=ops, name=names, value=values, property=was_property).filter(changed)
    kept = tables.attributes.filter(~mask_of(existing[changed], len(tables.attributes) + 1)[:-1])
    editor.update("attributes set", len(added), attributes=appended(kept, _sorted_out(tables, added)))


def remove_attributes(editor: Editor, attributes: pl.DataFrame) -> None:
    """Takes the attribute `name` from each `op` that has it."""
    tables = editor.tables
    existing = _rows_of(tables, ints(attributes, "op"), _keys(attributes["name"]))
    _remove(editor, mask_of(existing[existing != NONE], len(tables.attributes)))


def drop_attributes(editor: Editor, ops: Ids, *names: str) -> None:
    """Takes the attributes of these names from all the ops."""
    keys = _keys(pl.Series(names, dtype=pl.String))
    _remove(editor, _belonging(editor.tables, ops) & one_of(editor.tables.attributes["name"], *keys))


def strip_attributes(editor: Editor, ops: Ids, keep: str | None = None) -> None:
    """Takes all attributes from the ops, but for those whose name matches the regular expression `keep`."""
    removed = _belonging(editor.tables, ops)
    if keep is not None:
        removed[removed] = ~_matching(editor.tables.attributes["name"].filter(removed), keep)
    _remove(editor, removed)


def _belonging(tables: Tables, ops: Ids) -> Mask:
    return mask_of(np.asarray(ops), len(tables.ops))[ints(tables.attributes, "op")]


def _matching(keys: pl.Series, pattern: str) -> Mask:
    ids, unique = distinct(keys)
    names = pl.Series([canonical.unquote(key) if key.startswith('"') else key for key in unique], dtype=pl.String)
    return names.str.contains(pattern).to_numpy()[ids]


def _remove(editor: Editor, removed: Mask) -> None:
    if removed.any():
        editor.update("attributes removed", int(removed.sum()), attributes=editor.tables.attributes.filter(~removed))


def rename(editor: Editor, ops: pl.DataFrame) -> None:
    """Makes each `op` one of another `name`, with the same operands, results, attributes and regions.

    It gains the properties that the parser fills in for such an op.
    """
    ids, (numbers, unique) = ints(ops, "op"), distinct(ops["name"])
    if len(odd := ops.filter(~unique.str.contains(_OP_NAME).gather(numbers))):
        raise editor.tables.error(odd.item(0, "op"), f"can't be renamed {odd.item(0, 'name')!r}, which is no op name")
    names = unique.cast(TEXT).gather(numbers)
    if changed := np.count_nonzero(codes(editor.tables.ops["name"])[ids] != codes(names)):
        tables = editor.tables.replace(ops=with_cells(editor.tables.ops, ids, name=names))
        theirs = _belonging(tables, ids)
        attributes = appended(tables.attributes.filter(~theirs), _sorted_out(tables, tables.attributes.filter(theirs)))
        editor.update("ops renamed", int(changed), ops=tables.ops, attributes=attributes)
        if defaults := [(name, *entry) for name in unique for entry in facts_of(name).defaults.items()]:
            implied = pl.DataFrame(defaults, {"of": TEXT, "name": pl.String, "value": pl.String}, orient="row")
            set_attributes(editor, ops.select("op", of=names).join(implied, on="of"), overwrite=False)


def respelled(tables: Tables, ops: Ints, texts: pl.Series) -> pl.Series:
    """Types or attributes meant for these ops, in the spelling that the tables hold."""
    ids, unique = distinct(texts)
    unique = unique.fill_null("")
    doubtful, parsed = unique.str.contains(_PLAIN).not_().arg_true(), []
    if texts.dtype == TEXT and doubtful.is_empty():
        return texts
    for text, op in zip(unique.gather(doubtful), ops[firsts(ids)[doubtful]], strict=True):
        try:
            parsed.append(parse_attribute(text))
        except ParseError as error:
            raise tables.error(op, f"can't be given {text[:80]!r}: {error.message}") from None
    return unique.scatter(doubtful, parsed).cast(TEXT).gather(ids)


def _keys(names: pl.Series) -> pl.Series:
    ids, unique = distinct(names)
    return pl.Series([canonical.bare_or_quoted(canonical.quote(name)) for name in unique], dtype=TEXT).gather(ids)


def _rows_of(tables: Tables, ops: Ints, names: pl.Series) -> Ints:
    candidates = where(one_of(tables.attributes["name"], *names.unique()) & _belonging(tables, ops))
    keys = pair(ints(tables.attributes, "op")[candidates], codes(tables.attributes["name"])[candidates])
    order = np.argsort(keys, kind="stable")
    return lookup(candidates[order], find(keys[order], pair(ops, codes(names))))


def _sorted_out(tables: Tables, attributes: pl.DataFrame) -> pl.DataFrame:
    """The attributes, marked as properties or not where their ops' facts say which they are."""
    op_names, names = Texts(tables.ops["name"].gather(attributes["op"])), Texts(attributes["name"])
    marked = attributes["property"].to_numpy()
    ids = intern(op_names.codes, names.codes * 2 + marked)

    def is_property(row: int) -> bool:
        facts = facts_of(op_names[row])
        return bool(marked[row]) if Trait.UNREGISTERED in facts.traits else names[row] in facts.properties

    return attributes.with_columns(property=np.array([*map(is_property, firsts(ids))], dtype=bool)[ids])
