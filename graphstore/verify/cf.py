"""A branch passes the values that its targets take."""

from graphstore.ir.arrays import Texts, ints, where
from graphstore.ir.tables import Tables
from graphstore.verify.rule import Violation, require, require_types

# How many operands come before those that are passed on, and how many targets there are (None: any).
_BRANCHES = {"cf.br": (0, 1), "cf.cond_br": (1, 2), "cf.switch": (1, None)}


def check_branches(tables: Tables) -> None:
    if not len(branches := where(tables.named(*_BRANCHES))):
        return
    names, types = Texts(tables.ops["name"]), Texts(tables.values["type"])
    used, targets = ints(tables.uses, "value"), ints(tables.successors, "block")
    for op in branches.tolist():
        skipped, count = _BRANCHES[names[op]]
        blocks = targets[tables.op_successors[op]]
        taken = [type for block in blocks.tolist() for type in types.at(tables.block_arguments[block])]
        try:
            require(len(blocks) == (count or max(len(blocks), 1)), f"can't have {len(blocks)} targets")
            require_types("passed value", types.at(used[tables.op_uses[op]])[skipped:], "the branch target", taken)
        except Violation as violation:
            raise tables.error(op, str(violation)) from None
