"""What each dialect lets an inliner do."""

import numpy as np
import polars as pl

from graphstore.derived.calls import FUNCTION, first_argument
from graphstore.derived.effects import effect_free
from graphstore.derived.forwarding import operand_lists
from graphstore.facts import registered_ops
from graphstore.ir.arrays import NONE, Groups, Ints, Mask, codes, each_distinct, ints, mask_of, offsets, where
from graphstore.ir.tables import Tables
from graphstore.syntax.canonical import UNIT

PARTITIONED_CALLS = ("tf.PartitionedCall", "tf.StatefulPartitionedCall")
TF_CALLS = (*PARTITIONED_CALLS, "tf.LegacyCall")
CALLS = ("func.call", *TF_CALLS)

_OPEN = {"chlo", "func", "linalg", "mhlo", "scf", "sdy", "shape", "stablehlo", "tensor", "tf_device"}
"""The dialects whose regions can take a function's body."""
_OPEN_OPS = ("tf.CaseRegion", "tf.IfRegion", "tf.WhileRegion", "tf_executor.island")
_MOVABLE = _OPEN | {
    "arith",
    "builtin",
    "cf",
    "complex",
    "index",
    "math",
    "memref",
    "ml_program",
    "quant",
    "tf",
    "ub",
    "vector",
}
"""The dialects whose ops can move to another function."""
_RANDOM = (
    *("tf.Multinomial", "tf.ParameterizedTruncatedNormal", "tf.RandomGamma", "tf.RandomPoisson", "tf.RandomPoissonV2"),
    *("tf.RandomShuffle", "tf.RandomStandardNormal", "tf.RandomUniform", "tf.RandomUniformInt", "tf.TruncatedNormal"),
)
"""Each of these keeps a state of its own, so two copies would repeat each other's numbers."""


def of_dialect(tables: Tables, dialects: set[str]) -> Mask:
    return each_distinct(tables.ops["name"], lambda name: name.partition(".")[0] in dialects)


def marked(tables: Tables, attribute: str, value: str | None = None) -> Mask:
    found = tables.attribute(attribute)
    return mask_of(ints(found.filter(pl.col("value") == value) if value else found, "op"), len(tables.ops))


def allowed(tables: Tables, calls: Ints, functions: Ints) -> Mask:
    """For each call, whether its place, its attributes and its types let it give way to its function's body."""
    opted_out = np.where(
        tables.named(*TF_CALLS)[calls],
        (marked(tables, "tf._noinline", "true") & ~marked(tables, "tf._XlaMustCompile"))[functions],
        marked(tables, "no_inline", UNIT)[np.stack([calls, functions])].any(axis=0),
    )
    is_open = (of_dialect(tables, _OPEN) | tables.named(*_OPEN_OPS))[tables.layout.parent[calls]]
    blocks, may_cast = _block_counts(tables, functions), tables.named(*TF_CALLS)[calls]
    fits: Mask = is_open & ~opted_out & np.where(may_cast, blocks == 1, blocks > 0)

    # Casts can make one tensor of another, and nothing else.
    is_tensor = each_distinct(tables.values["type"], lambda type: type.startswith("tensor<"))
    kinds = [np.where(is_tensor, NONE, codes(tables.values["type"]))]
    checked = fits & may_cast
    calls, functions = calls[checked], functions[checked]
    takes = _alike(operand_lists(tables, calls), tables.block_arguments.only(tables.entry_block(functions)), kinds)
    gives = _alike(tables.op_results.only(calls), operand_lists(tables, tables.terminator(functions)), kinds)
    fits[checked] = takes & gives
    return fits


def same_arity(tables: Tables, calls: Ints, functions: Ints) -> Mask:
    """For each call, whether it passes as many values as its function of one block takes, and gets as many back."""
    passed = tables.op_uses.counts[calls] - first_argument(tables, calls)
    takes: Mask = passed == tables.block_arguments.counts[tables.entry_block(functions)]
    gives: Mask = tables.op_results.counts[calls] == tables.op_uses.counts[tables.terminator(functions)]
    return takes & gives


def _alike(first: Groups, second: Groups, columns: list[Ints]) -> Mask:
    both = Groups(offsets(np.concatenate([first.counts, second.counts])), np.concatenate([first.rows, second.rows]))
    lists = both.intern(columns)
    return np.equal(lists[: len(first.counts)], lists[len(first.counts) :])


def _block_counts(tables: Tables, functions: Ints) -> Ints:
    return np.take(tables.region_blocks.counts, tables.op_regions.nth(functions, 0))


def transplantable(tables: Tables, found: pl.DataFrame) -> Mask:
    """For each call `op`, whether all of its `function`'s ops and blocks can move there, or be `copied` there."""
    calls, functions, copied = ints(found, "op"), ints(found, "function"), found["copied"].to_numpy()
    unknown = ~tables.named(*registered_ops()) & ~marked(tables, "is_stateless", "true")
    stateful = (unknown | marked(tables, "is_stateless", "false")) & ~effect_free(tables)
    unique = (stateful & of_dialect(tables, {"tf"})) | tables.named(*_RANDOM)
    layout = tables.layout
    stuck, single = (
        layout.holding(where(ops & layout.live))[functions] for ops in (~of_dialect(tables, _MOVABLE), unique)
    )
    may_branch = tables.named("func.call")[calls] & tables.named(FUNCTION, "scf.execute_region")[layout.parent[calls]]
    is_straight = (_block_counts(tables, functions) == 1) & tables.named("func.return")[tables.terminator(functions)]
    fits: Mask = (is_straight | (may_branch & (_block_counts(tables, functions) > 1))) & ~(stuck | (single & copied))
    return fits
