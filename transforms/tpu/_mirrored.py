"""The mirrored variables that only a loop's one TPU program touches, so that they may stay in its format."""

import numpy as np
import polars as pl

from graphstore.derived.forwarding import forwards
from graphstore.derived.types import bit_width
from graphstore.ir.arrays import NONE, Ints, Mask, arange, each_distinct, follow, ints, lookup, pair, where
from graphstore.ir.tables import Tables
from graphstore.passes import Context
from graphstore.syntax import canonical
from graphstore.transforms.device._ops import LAUNCH, REPLICATE
from graphstore.transforms.device._replicates import replica_inputs

LOOP, _RESOURCE = "tf.WhileRegion", "!tf_type.resource"


def looped_programs(ir: Context, executes: pl.DataFrame, replicates: pl.DataFrame) -> pl.DataFrame:
    """Each execution (`op`) that is the only one in the only `replicate` in the body of a `loop`.

    It is in a `launch`, and its `program` comes from the launch of one `compiler`.
    """
    tables, layout = ir.tables, ir.tables.layout
    bodies = tables.entry_block(where(tables.named(LOOP) & (tables.op_regions.counts == 2)), 1)
    every, ops = ints(replicates, "op"), ints(executes, "op")
    in_body = ir.enclosing(every, tables.block_ops.of(bodies[bodies != NONE]))
    replicates = replicates.with_columns(loop=lookup(layout.parent, in_body)).filter(pl.col("loop") != NONE)
    loops, held = ints(replicates, "loop"), ints(replicates, "op")
    alone = _count_between(every, layout.block_pre[tables.entry_block(loops, 1)], layout.last[loops]) == 1
    replicates = replicates.filter(alone & (_count_between(ops, held, layout.last[held]) == 1))

    keys = follow(_identity_sources(tables))[tables.operand(ops, tables.op_uses.counts[ops] - 1)]
    sources = ir.producers(keys)
    launched = tables.named(LAUNCH)[layout.parent[ops]] & lookup(tables.named(LAUNCH), sources, False)
    executes, ops, sources = executes.filter(launched), ops[launched], sources[launched]
    compilers = tables.block_ops.nth(tables.entry_block(sources), 0)
    compiled = tables.named("tf._TPUCompileMlir")[compilers] & forwards(tables, compilers, tables.terminator(sources))
    executes = executes.with_columns(
        replicate=layout.nearest(tables.named(REPLICATE))[ops],
        launch=layout.parent[ops],
        compiler=compilers,
        program=tables.op_results.nth(sources, 1),
    ).filter(compiled & (tables.block_ops.counts[tables.entry_block(sources)] == 2), pl.col("program") != NONE)
    return executes.join(replicates.rename({"op": "replicate"}), on="replicate", maintain_order="left")


def passed_variables(ir: Context, programs: pl.DataFrame) -> pl.DataFrame:
    """The executions' operands (`op`, `index`, `value`) that are the only use of an `argument` of their replicate."""
    tables, operands = ir.tables, ir.operands(programs["op"])
    sources, is_used_once = _sole_sources(ir)
    roots = follow(sources)[ints(operands, "value")]
    is_resource = each_distinct(tables.values["type"].gather(roots), _is_resource)
    operands = operands.with_columns(
        root=roots,
        argument=ints(tables.values, "index")[roots],
        replicate=lookup(tables.block_owner, ints(tables.values, "block")[roots]),
    )
    return operands.filter(is_used_once[roots] & is_resource).join(
        programs, on=["op", "replicate"], maintain_order="left"
    )


def private_variables(ir: Context, passed: pl.DataFrame) -> pl.DataFrame:
    """Those that are narrower than 64 bits, and come from outside a loop that has no other use for them.

    Each gets a list of its `handles`: one for each replica, or one for all.
    """
    tables, layout = ir.tables, ir.tables.layout
    passed = passed.filter(each_distinct(passed["type"], _can_be_formatted)).with_row_index("variable")
    replicates = passed.select(op="replicate", replicas="replicas").unique()
    branches = replicates.with_columns(branch=pl.int_ranges("replicas")).explode("branch").drop_nulls("branch")
    inputs = replica_inputs(tables, branches)
    inputs = inputs.select("by", root="value", branch=branches["branch"].gather(inputs["copy"]))
    inputs = passed.join(inputs, on="root").sort("variable", "branch")
    inputs = inputs.filter(
        (ints(inputs, "branch") == 0) | (ints(inputs, "argument") < replicated_count(tables, inputs))
    )

    # The identity that takes a handle, if there is one, is the last value on the way back to it.
    sources, _ = _sole_sources(ir)
    last = follow(np.where(sources[sources] == sources, arange(len(sources)), sources))[ints(inputs, "by")]
    handles, loops, replicate = sources[last], ints(inputs, "loop"), ints(inputs, "replicate")
    identity = np.where(handles == last, NONE, ints(tables.values, "op")[last])
    uses = np.sort(pair(ints(tables.uses, "value"), ints(tables.uses, "op")))

    def uses_by(first: Ints, last: Ints) -> Ints:
        return _count_between(uses, pair(handles, first), pair(handles, last))

    allowed = uses_by(replicate, replicate) + uses_by(identity, identity) * (identity > loops)
    is_outer = ~layout.contains(loops, tables.block_owner[tables.value_block[handles]])
    inputs = inputs.with_columns(
        handles=handles, private=is_outer & (uses_by(loops + 1, layout.last[loops]) == allowed)
    )
    private = inputs.group_by("variable").agg("handles", pl.col("private").all()).filter("private")
    return passed.join(private, on="variable").sort("op", "index")


def replicated_count(tables: Tables, replicates: pl.DataFrame) -> Ints:
    """How many of each `replicate`'s arguments have an operand for every replica."""
    ops = ints(replicates, "replicate")
    extra = tables.op_uses.counts[ops] - tables.block_arguments.counts[tables.entry_block(ops)]
    return extra // (ints(replicates, "replicas") - 1)


def _is_resource(type: str) -> bool:
    return canonical.element_type(type).partition("<")[0] == _RESOURCE


def _can_be_formatted(type: str) -> bool:
    held = canonical.elements(canonical.element_type(type).removeprefix(_RESOURCE)) if _is_resource(type) else []
    return len(held) == 1 and bit_width(canonical.element_type(held[0])) != 64


def _count_between(ordered: Ints, first: Ints, last: Ints) -> Ints:
    return np.searchsorted(ordered, last, side="right") - np.searchsorted(ordered, first)


def _identity_sources(tables: Tables) -> Ints:
    """By value: the operand that an identity passes on as it, or else itself."""
    sources = arange(len(tables.values))
    results = tables.op_results.of(where(tables.named("tf.Identity", "tf.IdentityN")))
    operands = tables.operand(ints(tables.values, "op")[results], ints(tables.values, "index")[results])
    sources[results] = np.where(operands == NONE, results, operands)
    return sources


def _sole_sources(ir: Context) -> tuple[Ints, Mask]:
    """The same for the values that are used once, and which those are."""
    tables, is_used_once = ir.tables, ir.use_counts() == 1
    return np.where(is_used_once, _identity_sources(tables), arange(len(tables.values))), is_used_once
