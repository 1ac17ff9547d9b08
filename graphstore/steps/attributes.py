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
    pair,
    where,
)
from graphstore.ir.tables import TEXT, Tables, rows
from graphstore.steps.editor import Editor, Ids, appended, with_cells
from graphstore.syntax import canonical
from graphstore.syntax.holes import BARE_ID
from graphstore.syntax.parser import parse_attribute
from graphstore.syntax.scanner import ParseError

_NAME = f"(?:{canonical.PLAIN_STRING}|@{BARE_ID})"
_PLAIN = rf"^(?:{_NAME}|\[{_NAME}(?:, {_NAME})*\]|[1-9][0-9]{{0,8}} : i(?:32|64))$"
"""Names and numbers, of which a pass may set millions that all differ. These need no respelling."""


def set_attributes(editor: Editor, attributes: pl.DataFrame, *, overwrite: bool = True) -> None:
    """Gives each `op` the attribute `name`, with a `value` that is MLIR text. A later row overrides an earlier.

    Without `overwrite`, an op that has the attribute keeps its own value.
    """
    tables = editor.tables
    attributes = attributes.filter(pl.struct("op", "name").is_last_distinct())
    ops, names = ints(attributes, "op"), _keys(attributes["name"])
    values = respelled(tables, ops, attributes["value"])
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


def strip_attributes(editor: Editor, ops: Ids, keep: str | None = None) -> None:
    """Takes all attributes from the ops, but for those whose name matches the regular expression `keep`."""
    attributes = editor.tables.attributes
    theirs = where(mask_of(np.asarray(ops), len(editor.tables.ops))[ints(attributes, "op")])
    if keep is not None:
        names = attributes["name"].gather(theirs).cast(pl.String).str.strip_chars('"')
        theirs = theirs[~names.str.contains(keep).to_numpy()]
    _remove(editor, mask_of(theirs, len(attributes)))


def _remove(editor: Editor, removed: Mask) -> None:
    if removed.any():
        editor.update("attributes removed", int(removed.sum()), attributes=editor.tables.attributes.filter(~removed))


def rename(editor: Editor, ops: pl.DataFrame) -> None:
    """Makes each `op` one of another `name`, with the same operands, results, attributes and regions.

    It gains the properties that the parser fills in for such an op.
    """
    ids, names = ints(ops, "op"), ops["name"].cast(pl.String)
    if len(odd := ops.filter(~names.str.contains(r"^[A-Za-z_][A-Za-z0-9_$]*\.[A-Za-z0-9_$.]+$"))):
        raise editor.tables.error(odd.item(0, "op"), f"can't be renamed {odd.item(0, 'name')!r}, which is no op name")
    if changed := int((editor.tables.ops["name"].gather(ids).cast(pl.String) != names).sum()):
        tables = editor.tables.replace(ops=with_cells(editor.tables.ops, ids, name=names))
        theirs = mask_of(ids, len(tables.ops))[ints(tables.attributes, "op")]
        attributes = appended(tables.attributes.filter(~theirs), _sorted_out(tables, tables.attributes.filter(theirs)))
        editor.update("ops renamed", changed, ops=tables.ops, attributes=attributes)
        defaults = [(name, *entry) for name in names.unique() for entry in facts_of(name).defaults.items()]
        if defaults:
            implied = pl.DataFrame(defaults, ["of", "name", "value"], orient="row")
            set_attributes(editor, ops.select("op", of=names).join(implied, on="of"), overwrite=False)


def respelled(tables: Tables, ops: Ints, texts: pl.Series) -> pl.Series:
    """Types or attributes meant for these ops, in the spelling that the tables hold."""
    ids, unique = distinct(texts)
    unique = unique.fill_null("")
    doubtful, parsed = unique.str.contains(_PLAIN).not_().arg_true(), []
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
    candidates = where(tables.attributes["name"].is_in(names.unique().implode()).to_numpy())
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
