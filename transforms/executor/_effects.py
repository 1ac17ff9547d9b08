"""The side-effect analysis, for passes."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from graphstore.derived.accesses import APART
from graphstore.derived.effect_order import predecessors
from graphstore.ir.arrays import ints, mask_of
from graphstore.kernels.hazards import Branch
from graphstore.passes import Context
from graphstore.steps.editor import Ids

ACCESSES = "executor/resource-accesses"


def accesses_of(ir: Context, ops: Ids) -> pl.DataFrame:
    found = ir.query(ACCESSES, apart=list(APART))
    return found.filter(mask_of(np.asarray(ops), len(ir.tables.ops))[ints(found, "op")])


def effect_order(ir: Context, ops: Ids, turns: Mapping[int, Branch] | None = None) -> pl.DataFrame:
    """Among all the ops of some regions: each `op` with each `earlier` one that it must directly wait for."""
    return predecessors(ir.tables, accesses_of(ir, ops), turns)
