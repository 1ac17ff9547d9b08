from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.derived.calls import FUNCTION
from graphstore.derived.effects import effects
from graphstore.facts import Trait, ops_with
from graphstore.ir.arrays import NONE, Ints, Mask, ints, lookup, mask_of, one_of, where
from graphstore.kernels.components import strong_components
from graphstore.passes import Context, Pass
from graphstore.transforms.general._inlinable import same_arity
from graphstore.transforms.general._liveness import erase_dead
from graphstore.transforms.optimize._constants import gather_constants

_IF = "tf.If"
_BRANCHES, _CONDITIONS = "optimize/ifs", "optimize/boolean-constants"
_MOST_RECURSIONS = 8


@dataclass(frozen=True)
class OptimizeFunctionalOps(Pass):
    """Replaces a `tf.If` on a constant by the body of its branch, and erases one that is unused and has no effects.

        %c = arith.constant dense<true> : tensor<i1>
        %0 = "tf.If"(%c, %x) <{then_branch = @negate, else_branch = @keep}>    ->    %0 = "tf.Neg"(%x)

    The branch, and the function around the `If`, must each be one block. That function's result types follow what it
    then returns. As in TensorFlow, dead ops are erased, and constants are merged at the start of their function; but
    nothing else is folded, and a module without an `If` is left alone. Recursion over 8 deep is an error.
    """

    name = "tfl-optimize-functional-ops"
    anchor = "builtin.module"
    triggers = (_IF,)

    def run(self, ir: Context) -> None:
        gather_constants(ir)
        settled, recursions = None, 0
        # An inlined body may hold another If, or give one its constant.
        while ir.tables is not settled and ir.has(_IF):
            settled = ir.tables
            branches, taken = _branches(ir)
            erase_dead(ir, _effects(ir, branches))
            if len(taken := taken.filter(ir.tables.layout.live[ints(taken, "op")])):
                # A circle of taken branches never ends. One through conditions that are passed along may.
                recursions += len(_recursive(ir, taken, branches)) > 0
                ir.tables.refuse(
                    _recursive(ir, taken, branches if recursions > _MOST_RECURSIONS else taken),
                    "keeps taking a branch that leads back to it",
                )
                _inline(ir, taken)
        erase_dead(ir, effects(ir.tables))
        gather_constants(ir)


def _branches(ir: Context) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Both branches of each If whose `caller` is one block, and those of one block that a constant takes."""
    tables, constants = ir.tables, list(ops_with(Trait.CONSTANT))
    ir.expect(_BRANCHES, _CONDITIONS)
    found = ir.find(_BRANCHES)
    found = found.with_columns(caller=tables.layout.nearest(tables.named(FUNCTION))[ints(found, "op")])
    found = found.filter(_is_one_block(ir, ints(found, "caller")))
    conditions = ir.query(_CONDITIONS, constants=constants)
    taken = found.with_columns(condition=tables.operand(ints(found, "op"), 0).astype(np.int64))
    taken = taken.join(conditions, on=["condition", "on"], how="semi", maintain_order="left")
    return found, taken.filter(_is_one_block(ir, ints(taken, "function")))


def _is_one_block(ir: Context, functions: Ints) -> Mask:
    bodies = np.where(functions == NONE, NONE, ir.tables.op_regions.nth(functions, 0))
    single: Mask = lookup(ir.tables.region_blocks.counts, bodies) == 1
    return single


def _effects(ir: Context, branches: pl.DataFrame) -> Ints:
    """By op. An If has none if it says so, or if neither of its branches has any."""
    tables, flags = ir.tables, effects(ir.tables)
    acting = where((flags != 0) & tables.layout.live & ~tables.named(FUNCTION, *ops_with(Trait.TERMINATOR)))
    ifs = ints(branches, "op")
    may_act = mask_of(ifs[tables.layout.holding(acting)[ints(branches, "function")]], len(flags))[ifs]
    flags[ifs[~may_act | one_of(tables.attribute_of(ifs, "is_stateless"), "true")]] = 0
    return flags


def _recursive(ir: Context, taken: pl.DataFrame, branches: pl.DataFrame) -> Ints:
    """The Ifs that take a function from which these branches lead back to itself."""
    callers, functions = ints(branches, "caller"), ints(branches, "function")
    if not np.isin(functions, callers).any():
        return callers[:0]
    component = strong_components(len(ir.tables.ops), callers, functions)
    circling = callers[component[callers] == component[functions]]
    return ints(taken.filter(np.isin(ints(taken, "function"), circling)), "op")


def _inline(ir: Context, taken: pl.DataFrame) -> None:
    tables, ops, functions = ir.tables, ints(taken, "op"), ints(taken, "function")
    complaint = "must have its branch's arguments after its condition, and its branch's results"
    tables.refuse(ops[~same_arity(tables, ops, functions)], complaint)
    copies = steps.copy_functions(ir, functions)
    steps.erase_operands(ir, taken.select("op", index=0))
    steps.inline_calls(ir, taken.select("op", function=copies), cast=False)
    steps.extend_signatures(ir, np.unique(ints(taken, "caller")))
