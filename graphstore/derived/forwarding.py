"""Whether ops pass values on unchanged."""

import numpy as np

from graphstore.ir.arrays import Groups, Ints, Mask, ints, where
from graphstore.ir.tables import Tables


def operand_lists(tables: Tables, ops: Ints) -> Groups:
    uses = tables.op_uses.only(ops)
    return Groups(uses.starts, ints(tables.uses, "value")[uses.rows])


def same_lists(first: Groups, second: Groups) -> Mask:
    same: Mask = first.counts == second.counts
    alike = where(same)
    same[np.repeat(alike, first.counts[alike])[first.of(alike) != second.of(alike)]] = False
    return same


def forwards(tables: Tables, producers: Ints, consumers: Ints) -> Mask:
    """Whether each consumer's operands are just its producer's results, in order."""
    return same_lists(tables.op_results.only(producers), operand_lists(tables, consumers))
