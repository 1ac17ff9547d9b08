"""Makes the steps of matches that don't conflict."""

import re
import string

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.errors import Error
from graphstore.ir.arrays import Ints, codes, distinct, firsts, intern, ints
from graphstore.rules.islands import carriers
from graphstore.rules.matches import ids_in
from graphstore.rules.rule import Rule, Step
from graphstore.steps.attributes import respelled
from graphstore.verify.tf_types import compatible


def apply_matches(editor: steps.Editor, rule: Rule, matches: pl.DataFrame) -> None:
    edits = _Edits(editor, rule, matches)
    for step in rule.steps:
        if len(rows := edits.matches.filter(pl.col(step.column).is_not_null())):
            getattr(edits, step.kind)(step, rows)
    if edits.erased:
        steps.erase(editor, np.concatenate(edits.erased))


class _Edits:
    """Has a method for each kind of step, which takes the matches that have that step."""

    def __init__(self, editor: steps.Editor, rule: Rule, matches: pl.DataFrame) -> None:
        self.editor = editor
        self.rule = rule
        self.matches = matches.with_row_index("match row")
        self.erased: list[Ints] = []
        self.first_built = len(editor.tables.ops)
        self.built = pl.DataFrame({"match row": []}, {"match row": pl.UInt32})

    def build(self, step: Step, rows: pl.DataFrame) -> None:
        template, holes = self.rule.template, {}
        for name in dict.fromkeys([*self.rule.inputs, *string.Template(template).get_identifiers()]):
            holes[name] = self._hole(name, self._required(rows, name), ints(rows, step.column))
        # The template's names are the user's to choose, so they must not be taken for a place's columns.
        renamed = (
            re.sub(rf"(?<=[%$])({'|'.join(map(re.escape, holes))})\b", r"hole_\1", template) if holes else template
        )
        renamed = re.sub(r"\$\{(\w+)\}", r"${hole_\1}", renamed)
        places = pl.DataFrame({f"hole_{name}": cells for name, cells in holes.items()} | {"anchor": rows[step.column]})
        side = "after" if step.kind == "build_after" else "before"
        unquoted = re.sub(r'"(\$\{?\w+\}?)"', r"\1", renamed)
        made = steps.insert(self.editor, unquoted, places.with_columns(side=pl.lit(side)))
        self.built = made.with_columns(rows["match row"])

    build_after = build

    def _hole(self, name: str, cells: pl.Series, anchors: Ints) -> pl.Series:
        """In quotes, a column is a string's text. Otherwise it is a value, or a whole attribute or type."""
        if re.search(rf'"\$\{{?{name}\}}?"', self.rule.template):
            return _quoted(cells)
        if not cells.dtype.is_integer():
            return respelled(self.editor.tables, anchors, cells.cast(pl.String))
        if cells.min() < 0 or cells.max() >= len(self.editor.tables.values):  # type: ignore[operator]
            raise Error(f"{self.rule.query.file}: an integer in a template is a value's id, and {name} is none")
        return cells

    def set_operand(self, step: Step, rows: pl.DataFrame) -> None:
        index = self._required(rows, step.arguments["index"]).cast(pl.Int64, strict=False).fill_null(-1)
        ops, values = ints(rows, step.column), self._values(rows, step.arguments["operand"])
        present = self.editor.tables.operand(ops, index.to_numpy())
        self._check_types(ops[present >= 0], present[present >= 0], values[present >= 0])
        steps.set_operands(self.editor, pl.DataFrame({"op": ops, "index": index, "value": values}))

    def add_operand(self, step: Step, rows: pl.DataFrame) -> None:
        values = self._values(rows, step.arguments["operand"])
        steps.append_operands(self.editor, rows.select(op=step.column, value=values))

    def rename(self, step: Step, rows: pl.DataFrame) -> None:
        steps.rename(self.editor, rows.select(op=step.column, name=self._required(rows, step.arguments["to"])))

    def set_attr(self, step: Step, rows: pl.DataFrame) -> None:
        is_text = "text" in step.arguments
        cells = self._required(rows, step.arguments["text" if is_text else "value"])
        if isinstance(cells.dtype, pl.List):
            cells = "[" + cells.cast(pl.List(pl.String)).list.join(", ") + "]"
        value = _quoted(cells) if is_text else cells.cast(pl.String)
        steps.set_attributes(self.editor, rows.select(op=step.column, name=self._names(step, rows), value=value))

    def remove_attr(self, step: Step, rows: pl.DataFrame) -> None:
        steps.remove_attributes(self.editor, rows.select(op=step.column, name=self._names(step, rows)))

    def replace(self, step: Step, rows: pl.DataFrame) -> None:
        editor = self.editor
        values, by = ints(rows, step.column), self._values(rows, step.arguments["by"])
        self._check_types(editor.tables.value_owner[values], values, by)
        # A new op that takes the replaced value, to give its replacement, keeps it.
        pairs = pl.DataFrame({"value": values, "by": by}).cast(pl.Int32).filter(values != by)
        new_uses = editor.tables.uses.filter(pl.col("op") >= self.first_built)
        own = new_uses.join(pairs.filter(editor.tables.value_owner[ints(pairs, "by")] >= self.first_built), on="value")
        steps.replace_uses(editor, pairs)
        steps.set_operands(editor, own.filter(self._same_match(own)))

    def _same_match(self, uses: pl.DataFrame) -> np.ndarray:
        """Whether each new op was built by the match that built the op which defines `by`."""
        last_ops = ints(self.built, "op") if len(uses) else np.zeros(0, dtype=np.int32)
        ends = self.editor.tables.layout.last[last_ops] - self.editor.tables.layout.pre[last_ops] + last_ops
        makers = self.editor.tables.value_owner[ints(uses, "by")]
        return np.equal(np.searchsorted(ends, ints(uses, "op")), np.searchsorted(ends, makers))

    def move(self, step: Step, rows: pl.DataFrame) -> None:
        [(side, column)] = step.arguments.items()
        ops, anchors = carriers(self.editor.tables, ints(rows, step.column), self._required(rows, column).to_numpy())
        block, position = (ints(self.editor.tables.ops, name) for name in ("block", "position"))
        gap = position[anchors] - position[ops] if side == "before" else position[ops] - position[anchors]
        there = (block[ops] == block[anchors]) & ((gap == 0) | (gap == 1))
        steps.move(self.editor, pl.DataFrame({"op": ops, "anchor": anchors, "side": side}).filter(~there))

    def erase(self, step: Step, rows: pl.DataFrame) -> None:
        self.erased.append(ids_in(rows, step.column).keys)

    def _required(self, rows: pl.DataFrame, column: str) -> pl.Series:
        if rows[column].null_count():
            raise Error(f"{self.rule.query.file}: the column {column} is NULL in a match that needs it")
        return rows[column]

    def _names(self, step: Step, rows: pl.DataFrame) -> pl.Series:
        names = self._required(rows, step.arguments["attr"]).cast(pl.String)
        if (names == "").any():
            raise Error(f"{self.rule.query.file}: an attribute's name can't be empty")
        return names

    def _values(self, rows: pl.DataFrame, column: str) -> Ints:
        """The column's values: ids, or names that the template defines."""
        cells = self._required(rows, column)
        if cells.dtype.is_integer():
            return cells.to_numpy()
        built = rows.select("match row").join(self.built, on="match row", how="left", maintain_order="left")
        values = np.zeros(len(rows), dtype=np.int64)
        for name in cells.unique():
            defined = built.get_column(name.removeprefix("%"), default=None)
            chosen = (cells == name).to_numpy()
            if defined is None or not name.startswith("%") or defined.filter(chosen).null_count():
                raise Error(f"{self.rule.query.file}: the column {column} names {name}, which was not built")
            values[chosen] = defined.filter(chosen)
        return values

    def _check_types(self, ops: Ints, old: Ints, new: Ints) -> None:
        """A tensor may become more or less exactly known, but no value may become one of another type."""
        tables = self.editor.tables
        types = codes(tables.values["type"])
        for row in firsts(intern(types[old], types[new])):
            was, becomes = (tables.values.item(int(values[row]), "type") for values in (old, new))
            if was != becomes and not compatible(was, becomes):
                raise tables.error(ops[row], f"has a {was} that {self.rule.query.file} would replace by a {becomes}")


def _quoted(cells: pl.Series) -> pl.Series:
    ids, texts = distinct(cells.cast(pl.String))
    return pl.Series([steps.quote(text) for text in texts], dtype=pl.String).gather(ids)
