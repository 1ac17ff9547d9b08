"""Steps that change which values ops use."""

import numpy as np
import polars as pl

from graphstore.ir.arrays import NONE, Ints, arange, follow, ints, mask_of, rank_in_run, where
from graphstore.ir.tables import rows
from graphstore.steps.editor import Editor, appended, with_cells


def replace_uses(editor: Editor, replacements: pl.DataFrame) -> None:
    """Makes the users of each `value` use `by` instead.

    With a column `inside` or `outside`, only users that are, or are not, nested in that op. Without one,
    replacements chain: given a by b and b by c, the users of a get c.
    """
    tables = editor.tables
    used = ints(tables.uses, "value")
    scope = next((column for column in ("inside", "outside") if column in replacements.columns), None)
    if scope is None:
        target = arange(len(tables.values))
        target[ints(replacements, "value")] = ints(replacements, "by")
        final = follow(target)
        if len(cyclic := where(target[final] != final)):
            raise tables.error(tables.value_owner[cyclic[0]], "has a value whose replacements go round in a circle")
        uses = where(final[used] != used)
        values = final[used[uses]]
    else:
        uses, values = _scoped(editor, replacements, scope)
    if len(uses):
        editor.update("uses replaced", len(uses), uses=with_cells(tables.uses, uses, value=values))


def _scoped(editor: Editor, replacements: pl.DataFrame, scope: str) -> tuple[Ints, Ints]:
    """The uses to change, and their new values. Where several ops are `inside` one another, the inner counts."""
    tables, layout = editor.tables, editor.tables.layout
    used, holders = ints(tables.uses, "value"), ints(replacements, scope)
    candidates = where(mask_of(ints(replacements, "value"), len(tables.values))[used])
    users = ints(tables.uses, "op")[candidates]
    rules = replacements.select(pl.col("value", "by", scope).cast(pl.Int32))
    uses = pl.DataFrame({"use": candidates, "value": used[candidates], "user": users})
    if scope == "outside":
        found = uses.join(rules, on="value")
        user, holder = ints(found, "user"), ints(found, scope)
        found = found.filter(~layout.contains(holder, user) | (holder == user))
    else:
        # One value may be replaced inside each of very many ops, so a use finds its rule by its ancestor.
        at_depths = [
            uses.with_columns(inside=layout.ancestor_at(users, np.asarray(depth)))
            .filter(layout.depth[users] > depth)
            .join(rules, on=["value", "inside"])
            for depth in np.unique(layout.depth[holders])
        ]
        found = pl.concat(at_depths) if at_depths else uses.join(rules, on="value")
    return ints(found, "use"), ints(found, "by")


def set_operands(editor: Editor, operands: pl.DataFrame) -> None:
    """Makes each `op` use `value` as its operand `index`."""
    uses, values = _existing(editor, operands), ints(operands, "value")
    if changed := np.count_nonzero(ints(editor.tables.uses, "value")[uses] != values):
        editor.update("operands set", int(changed), uses=with_cells(editor.tables.uses, uses, value=values))


def append_operands(editor: Editor, operands: pl.DataFrame) -> None:
    """Gives each `op` the `value` as one more operand, in the order of the rows."""
    if len(operands):
        operands = operands.sort("op", maintain_order=True)
        ops = ints(operands, "op")
        index = editor.tables.op_uses.counts[ops] + rank_in_run(ops)
        added = rows("uses", op=ops, index=index, value=operands["value"])
        editor.update("operands added", len(added), uses=appended(editor.tables.uses, added))


def erase_operands(editor: Editor, operands: pl.DataFrame) -> None:
    """Takes the operand `index` from each `op`. Later ones move up."""
    if len(operands):
        tables = editor.tables
        erased = mask_of(_existing(editor, operands), len(tables.uses))
        kept = tables.uses[tables.op_uses.rows[~erased[tables.op_uses.rows]]]
        editor.update("operands erased", int(erased.sum()), uses=kept.with_columns(index=rank_in_run(ints(kept, "op"))))


def _existing(editor: Editor, operands: pl.DataFrame) -> Ints:
    uses = editor.tables.op_uses.nth(ints(operands, "op"), ints(operands, "index"))
    editor.tables.refuse(operands.filter(uses == NONE), "has no operand {index}")
    return uses
