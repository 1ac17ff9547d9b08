from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import NONE, Ints, ints, inverse, lookup, one_of
from graphstore.kernels.claims import first_claims
from graphstore.passes import Context, Pass
from graphstore.transforms.device._ops import EMPTY_LAUNCH, LAUNCH, REPLICATE

_COMPILE = "tf._TPUCompileMlir"


@dataclass(frozen=True)
class EmbeddingProgramKey(Pass):
    """Gives the ops that prepare embedding input the key of the compiled program, as their first operand.

        %key = "tf.Const"()                              %key = "tf.Const"()
        "tf.Split"(%key) {mini_batch_splits}        ->   %s, %p = launch { "tf._TPUCompileMlir"() }
        %s, %p = launch { "tf._TPUCompileMlir"() }       "tf.Split"(%p) {mini_batch_splits}

    Those are the ops with an attribute `mini_batch_splits` or `mini_batch_in_csr`. Each takes the first program that
    is compiled before it. If there is none, the next compilation moves ahead of an op with `mini_batch_splits`, or if
    that op is in a launch, it and its users there move to a new launch after the compilation. It is an error if an
    op is left with a constant key.
    """

    name = "tf-embedding-program-key"
    anchor = "func.func"

    def run(self, ir: Context) -> None:
        if not one_of(ir.tables.attributes["name"], "mini_batch_splits", "mini_batch_in_csr").any():
            return
        ir.expect("tpu/preprocessing-ops", "general/ops-named")
        found = ir.find("tpu/preprocessing-ops").cast({"op": pl.Int32})
        compilers, ops = ints(ir.find("general/ops-named", names=[_COMPILE]), "op"), ints(found, "op")
        ir.tables.refuse(ops[ir.tables.op_uses.counts[ops] == 0], "needs an operand, for the key of its program")
        _put_after_compilation(ir, found.filter("splits").select("op"), compilers)
        keys = _visible(ir, ops, _programs(ir, compilers))
        steps.set_operands(ir, keys.select("op", "value", index=0))
        producers = ir.producers(ir.tables.operand(ops, 0))
        ir.tables.refuse(
            ops[lookup(ir.tables.named("tf.Const"), producers, False)],
            "has a constant as its key, and no compiled program to take one from",
        )


def _places(ir: Context, ops: Ints) -> pl.DataFrame:
    return ir.tables.ops.select("block", "position")[ops]


def _programs(ir: Context, compilers: Ints) -> pl.DataFrame:
    """The `value` and place of each `compiler`'s first program, and of what launches and replicates return for it."""
    tables, levels = ir.tables, []
    level = pl.DataFrame({"compiler": compilers, "value": tables.op_results.nth(compilers, 1)})
    while True:
        level = level.cast(pl.Int32).filter(pl.col("value") != NONE)
        ops = ir.producers(level["value"])
        levels.append(level.hstack(_places(ir, ops)))
        holders = np.unique(tables.layout.parent[ops])
        if not len(holders := holders[tables.named(LAUNCH, REPLICATE)[holders]]):
            return pl.concat(levels)
        returned = ir.operands(tables.terminator(holders)).with_columns(block=pl.lit(tables.ops["block"]).gather("op"))
        returned = returned.join(levels[-1], on=["value", "block"], maintain_order="left").unique("value", keep="first")
        holders = tables.layout.parent[ints(returned, "op")]
        copies = tables.op_results.counts[holders] // tables.op_uses.counts[ints(returned, "op")]
        level = returned.select("compiler", value=tables.op_results.nth(holders, ints(returned, "index") * copies))


def _visible(ir: Context, ops: Ints, offered: pl.DataFrame) -> pl.DataFrame:
    """For each `op` that has any: the first `value` offered at a place ahead of it, or of an op around it."""
    firsts, layout = offered.sort("position", "compiler").unique("block", keep="first"), ir.tables.layout
    levels = [
        _places(ir, layout.ancestor_at(ops, np.asarray(depth))).with_columns(op=ops)
        for depth in range(layout.depth[ops].max(initial=0) + 1)
    ]
    ahead = pl.concat(levels).join(firsts, on="block", maintain_order="left")
    return ahead.filter(pl.col("position_right") < pl.col("position")).unique("op", keep="first").select("op", "value")


def _put_after_compilation(ir: Context, splits: pl.DataFrame, compilers: Ints) -> None:
    tables, parent = ir.tables, ir.tables.layout.parent
    splits = splits.join(_visible(ir, ints(splits, "op"), _programs(ir, compilers)), on="op", how="anti")
    ops, launches = ints(splits, "op"), parent[compilers][tables.named(LAUNCH)[parent[compilers]]]
    holders = np.where(tables.named(LAUNCH)[parent[ops]], parent[ops], ops)
    waiting = _places(ir, holders).with_columns(op=ops, holder=holders).sort("position", "op")
    later = _places(ir, launches).with_columns(compiler=launches).sort("position")
    waiting = waiting.join_asof(
        later, on="position", by="block", strategy="forward", allow_exact_matches=False, check_sortedness=False
    ).drop_nulls("compiler")
    # A compilation that moves up serves all that follows it.
    is_bare = pl.col("op") == pl.col("holder")
    moved = waiting.filter(is_bare).select("block", "position", "compiler", value="compiler")
    waiting = waiting.join(_visible(ir, ints(waiting, "op"), moved), on="op", how="anti").sort("op")
    roots = waiting.filter(~is_bare).rename({"op": "root", "holder": "op"})
    for batch in ir.innermost_first(roots.unique("op", maintain_order=True)):
        _split_launches(ir, roots.join(batch, on="op", how="semi", maintain_order="left"))
    steps.move(ir, waiting.filter(is_bare).select(op="compiler", anchor="op"))


def _split_launches(ir: Context, roots: pl.DataFrame) -> None:
    """Moves each `root` and its users from their launch (`op`) to a new one after the `compiler`."""
    tables, launches = ir.tables, np.unique(ints(roots, "op"))
    ops = ints(ir.bodies(launches), "op")
    uses, places = ir.operands(ops), inverse(ops, len(tables.ops))
    users, producers = places[ints(uses, "op")], lookup(places, ir.producers(uses["value"]))
    among = producers != NONE
    claims = lookup(ops, first_claims(len(ops), producers[among], users[among], places[ints(roots, "root")]))
    # What no root claims stays, in a launch that returns only what is still needed.
    members = pl.DataFrame({"op": ops, "root": np.where(claims == NONE, tables.layout.parent[ops], claims)})
    staying = pl.DataFrame({"root": launches, "op": launches, "compiler": launches})
    moving = roots.select(staying.columns).join(members, on="root", how="semi").sort("root", descending=True)
    new = pl.concat([staying, moving], how="vertical_relaxed").with_columns(anchor="compiler", side=pl.lit("after"))
    new = new.with_columns(device=tables.attribute_of(ints(new, "op"), "device"))
    holders = new.select("root", holder=steps.insert(ir, EMPTY_LAUNCH, new)["op"])
    steps.wrap(ir, members.join(holders, on="root", maintain_order="left"))
    steps.inline_region(ir, launches)
