"""Side effects, as TensorFlow has them: the resources that each op of a function reads and writes."""

import re
from functools import cached_property

import numpy as np
import polars as pl

from graphstore.derived.calls import CALLERS, CALLS, FUNCTION, callees
from graphstore.derived.effects import effect_free
from graphstore.derived.resources import BRANCHING, WRAPPERS, aliases, handle_mask
from graphstore.facts import Trait, facts_of, ops_with
from graphstore.ir.arrays import (
    NONE,
    Groups,
    Ints,
    Mask,
    distinct,
    each_distinct,
    full,
    ints,
    lookup,
    mask_of,
    pair,
    run_starts,
    where,
)
from graphstore.ir.tables import Tables
from graphstore.kernels.gathering import gather_labels
from graphstore.kernels.reachability import reachable
from graphstore.syntax import canonical

UNKNOWN = "unknown"
APART = ("Recv", "Send")
"""The kinds of resource that an op with unknown effects is taken not to touch."""

_ALLOCATE, _READ, _WRITE, _MODES = 1, 2, 4, 8
_EFFECT = re.compile(r"(\w+):(\w+)(?:@([a-z]+)(\d*))?")
_HOLDERS = (*WRAPPERS, *BRANCHING, "tf.WhileRegion")
"""The ops that do only what the ops in their regions do."""

# The attributes that tell apart the resources of one kind, for ops that take no handle.
_INSTANCES = {
    r"tf\._(Host)?(Send|Recv)$": ("send_device", "send_device_incarnation", "recv_device", "tensor_name"),
    r"tf\._Xla(SendFrom|RecvAt)Host(V2)?$": ("key",),
    r"tf\.EnqueueTPUEmbedding\w*Batch$": ("device", "device_ordinal"),
    r"tf\.(NcclAllReduce|XlaLaunch)$": ("device",),
}
_COLLECTIVE_OPERANDS = 4
"""A collective with more is ordered by those, its tokens."""


class SideEffects:
    """In its frames, a resource is a row of `resources`, or NONE for any."""

    def __init__(self, tables: Tables, closed: tuple[str, ...] = ()) -> None:
        """In the regions of the ops named in `closed`, as in a loop's condition, only effects on handles are seen."""
        self._tables, self._closed = tables, closed
        self._function = tables.layout.nearest(tables.named(FUNCTION) & tables.layout.live)
        self._callees = callees(tables)
        self._held, self.handles = aliases(tables, self._callees)
        """Each `value` of resource type, with each `resource` that it may be."""

    @cached_property
    def resources(self) -> pl.DataFrame:
        """As in `Aliases`, followed by those that ops touch without a handle."""
        ambient = self._ambient.unique("resource", keep="first", maintain_order=True)
        return pl.concat([self._held, ambient.select("op", "kind", "name", fresh=False)])

    @cached_property
    def accesses(self) -> pl.DataFrame:
        """Each `op` and `resource`, and whether it `writes` or only reads it. An op's regions and callees count."""
        tables, leaves = self._tables, self._leaves
        described = each_distinct(tables.ops["name"], lambda name: any(map(_EFFECT.fullmatch, facts_of(name).effects)))
        opaque = where(leaves & ~described & ~tables.named(*CALLERS))
        direct = pl.concat([self._ambient.select("op", "resource", "modes"), _writing_any(opaque)])
        # In a loop's condition, TensorFlow sees only the effects on handles.
        direct, calls = (found.filter(~self._unseen[ints(found, "op")]) for found in (direct, self._callees))

        by_handle = self._by_handle().join(self.handles, on="value").select("op", "resource", "modes")
        found = pl.concat([direct, self._inherited(direct, calls), by_handle])
        unexplained = leaves & ~described & ~tables.named("tf.XlaCallModule")
        unexplained[ints(found, "op")] = False
        found = pl.concat([found, _writing_any(where(unexplained))])
        return _essential(self._with_holders(found.filter(~self._pure_calls()[ints(found, "op")])), len(tables.ops))

    @cached_property
    def _stateless(self) -> Mask:
        marked = self._tables.attribute("is_stateless").filter(pl.col("value") == "true")
        return mask_of(ints(marked, "op"), len(self._tables.ops))

    @cached_property
    def _acts(self) -> Mask:
        """For every op, whether it is in a function and may have effects."""
        tables = self._tables
        acts = ~effect_free(tables) & ~tables.named(FUNCTION, "tf_executor.yield")
        marked = where(self._stateless)
        acts[marked[tables.ops["name"].gather(marked).cat.starts_with("tf.").to_numpy()]] = False
        return acts & np.not_equal(self._function, NONE)

    @cached_property
    def _leaves(self) -> Mask:
        return self._acts & ~self._tables.named(*_HOLDERS)

    @cached_property
    def _unseen(self) -> Mask:
        tables = self._tables
        loops = where(tables.named("tf.WhileRegion") & tables.layout.live & (tables.op_regions.counts > 0))
        closed = tables.op_regions.of(where(tables.named(*self._closed) & tables.layout.live))
        regions = np.append(tables.op_regions.nth(loops, 0), closed)
        return tables.layout.within(tables.block_ops.of(tables.region_blocks.of(regions)))

    @cached_property
    def _handle_uses(self) -> pl.DataFrame:
        uses = self._tables.uses
        return uses.filter(self._is_handle[ints(uses, "value")] & self._leaves[ints(uses, "op")])

    @cached_property
    def _is_handle(self) -> Mask:
        return handle_mask(self._tables)

    @cached_property
    def _declared(self) -> pl.DataFrame:
        """The effects in the ops' facts: `op`, `modes`, `kind`, and the handle `value` or NONE."""
        tables, ops = self._tables, where(self._leaves)
        numbers, names = distinct(tables.ops["name"].gather(ops))
        modes = {"Allocate": _ALLOCATE, "Read": _READ}
        effects = [
            (number, modes.get(match[1], _WRITE), match[2], match[3] or "", int(match[4] or 0))
            for number, name in enumerate(names)
            for match in map(_EFFECT.fullmatch, facts_of(name).effects)
            if match and match[2] != "MustExecute"
        ]
        schema = {"number": pl.Int32, "modes": pl.Int32, "kind": pl.String, "on": pl.String, "index": pl.Int32}
        found = pl.DataFrame({"op": ops, "number": numbers}).cast(pl.Int32)
        found = found.join(pl.DataFrame(effects, schema, orient="row"), on="number", maintain_order="left_right")
        ops, index, on = ints(found, "op"), ints(found, "index"), found["on"]
        values = np.select(
            [on == "operand", on == "result"], [tables.operand(ops, index), tables.op_results.nth(ops, index)], NONE
        )
        values = np.where(lookup(self._is_handle, values, False), values, NONE).astype(np.int32)
        on_one = found.with_columns(value=values).filter(on != "resources")
        on_all = found.filter(on == "resources").join(self._handle_uses.drop("index"), on="op")
        return pl.concat([on_one, on_all]).select("op", "modes", "kind", "value")

    @cached_property
    def _ambient(self) -> pl.DataFrame:
        """The declared effects on no handle, with their `resource` and its `name`."""
        tables, found = self._tables, self._declared.filter(pl.col("value") == NONE)
        ops, kind = ints(found, "op"), found["kind"]
        by_tokens = (kind == "CollectiveReduceOrdering") & pl.Series(tables.op_uses.counts[ops] > _COLLECTIVE_OPERANDS)
        found = found.filter(~by_tokens & (kind != "GlobalIterId"))
        ops = ints(found, "op")
        op_names, names = tables.ops["name"].gather(ops).cast(pl.String), pl.repeat("", len(ops), eager=True)
        for pattern, attributes in _INSTANCES.items():
            if len(rows := op_names.str.contains(pattern).arg_true()):
                parts = pl.DataFrame({key: tables.attribute_of(ops[rows], key, '""') for key in attributes})
                names.scatter(
                    rows, parts.select(pl.concat_str(pl.all().str.strip_chars('"'), separator=";")).to_series()
                )
        # Random ops are ordered against unknown effects, but this one not against its like.
        owner = np.where(tables.named("tf.RandomUniform")[ops], ops, NONE)
        found = found.with_columns(name=names, owner=owner, program=tables.layout.program[ops]).with_row_index()
        number = pl.col("index").min().over("program", "kind", "name", "owner").rank("dense").cast(pl.Int32)
        return found.with_columns(resource=number - 1 + len(self._held))

    def _by_handle(self) -> pl.DataFrame:
        """The `op`, `value` and `modes` of each handle that an op takes or gives. Without facts, it is written."""
        values = self._tables.values
        results = where(self._is_handle & lookup(self._leaves, ints(values, "op"), False))
        given = pl.DataFrame({"op": ints(values, "op")[results], "value": results}).cast(pl.Int32)
        declared = self._declared.filter(pl.col("value") != NONE).drop("kind")
        others = pl.concat([self._handle_uses.drop("index"), given]).join(declared, on=["op", "value"], how="anti")
        written = pl.concat([others, self._updated_variables()]).with_columns(modes=pl.lit(_WRITE, pl.Int32))
        return pl.concat([declared, written], how="diagonal")

    def _updated_variables(self) -> pl.DataFrame:
        """The `op` and `value` of each variable that a TPU program updates."""
        tables, uses = self._tables, self._handle_uses
        uses = uses.filter(tables.named("tf.TPUExecuteAndUpdateVariables")[ints(uses, "op")]).sort("op", "index")
        numbers, lists = distinct(tables.attribute_of(ints(uses, "op"), "device_var_updates_indices", '""'))
        only_read = [[item.startswith("-") for item in canonical.elements(text)] for text in lists]
        uses = uses.with_columns(only_read=pl.Series(only_read, dtype=pl.List(pl.Boolean)).gather(numbers))
        is_read = pl.col("only_read").list.get(pl.col("op").cum_count().over("op") - 1, null_on_oob=True)
        return uses.filter(~is_read.fill_null(False)).select("op", "value")

    def _inherited(self, direct: pl.DataFrame, calls: pl.DataFrame) -> pl.DataFrame:
        """What callers touch through their functions, other than by handles."""
        tables, calls = self._tables, calls.filter(self._acts[ints(calls, "op")])
        if not len(calls):
            return direct.clear()
        function = self._charged_function()
        own = direct.with_columns(function=function[ints(direct, "op")]).filter(pl.col("function") != NONE)
        # To a caller, the resources that each belong to one op of a function are as good as one.
        private = pl.Series(tables.named("tf.RandomUniform")[ints(own, "op")])
        own = pl.concat([own.filter(~private), own.filter(private).unique("function", keep="first")])
        resources = ints(own, "resource")
        labels = np.where(resources == NONE, NONE, resources.astype(np.int64) * _MODES + ints(own, "modes"))
        callers = function[ints(calls, "op")]
        nested = callers != NONE
        functions, labels = gather_labels(
            callers[nested], ints(calls, "function")[nested], ints(own, "function"), labels
        )
        summaries = pl.DataFrame({"function": functions, "resource": labels // _MODES, "modes": labels % _MODES})
        return calls.join(summaries.cast(pl.Int32).unique(), on="function").drop("function")

    def _charged_function(self) -> Ints:
        """For every op, the function whose callers inherit its effects, or NONE."""
        tables, parent = self._tables, self._tables.layout.parent
        is_function = tables.named(FUNCTION)
        shown = lookup(is_function | (self._acts & ~self._leaves), parent, False) & ~tables.named("tf_executor.fetch")
        nearest = tables.layout.nearest(is_function | ~shown)
        return np.where(lookup(is_function, nearest, False), nearest, NONE)

    def _pure_calls(self) -> Mask:
        """For every op, whether it calls a function that has no effects but assertions."""
        tables, count = self._tables, len(self._tables.ops)
        ops, functions = ints(self._callees, "op"), ints(self._callees, "function")
        is_call = mask_of(ops, count) & tables.named(*CALLS)
        if not (is_call & self._acts).any():
            return is_call
        delegates = is_call | (mask_of(ops, count) & tables.named("tf.If"))
        counts = self._acts & ~self._stateless & ~tables.named("tf.Assert", *ops_with(Trait.TERMINATOR))
        edges = (counts & delegates)[ops]
        impure = reachable(count, functions[edges], self._function[ops[edges]], self._function[counts & ~delegates])
        return is_call & ~mask_of(ops[impure[functions]], count)

    def _with_holders(self, found: pl.DataFrame) -> pl.DataFrame:
        """The accesses, one row for each op and resource, with those that ops have through their regions."""
        tables, layout = self._tables, self._tables.layout
        passes_up = lookup(self._acts & ~self._leaves, layout.parent, False) & ~tables.named("tf_executor.fetch")
        keys, modes = pair(ints(found, "op"), ints(found, "resource") + 1), ints(found, "modes")
        depths = layout.depth[ints(found, "op")]
        levels = Groups.by_row(depths, depths.max(initial=0) + 1)
        parts, risen_keys, risen_modes = [], keys[:0], modes[:0]
        for depth in reversed(range(len(levels.counts))):
            level = np.concatenate([keys[levels[depth]], risen_keys])
            order = np.argsort(level, kind="stable")
            starts = where(run_starts(level[order]))
            level_modes = np.bitwise_or.reduceat(np.concatenate([modes[levels[depth]], risen_modes])[order], starts)
            ops, resources = level[order[starts]] >> 32, level[order[starts]] & 0xFFFFFFFF
            parts.append((ops, resources - 1, level_modes))
            rising = passes_up[ops]
            risen_keys, risen_modes = pair(layout.parent[ops[rising]], resources[rising]), level_modes[rising]
        return pl.DataFrame(dict(zip(found.columns, map(np.concatenate, zip(*parts, strict=True)), strict=True)))


def _writing_any(ops: Ints) -> pl.DataFrame:
    return pl.DataFrame({"op": ops, "resource": full(len(ops)), "modes": full(len(ops), _WRITE)}).cast(pl.Int32)


def _essential(found: pl.DataFrame, op_count: int) -> pl.DataFrame:
    """Without allocations, which their handles' users wait for anyway, and what an access to any resource implies."""
    found = found.filter(pl.col("modes") != _ALLOCATE).select("op", "resource", writes=pl.col("modes") != _READ)
    ops, writes, on_any = ints(found, "op"), found["writes"].to_numpy(), ints(found, "resource") == NONE
    implied = mask_of(ops[on_any & writes], op_count)[ops] | (mask_of(ops[on_any], op_count)[ops] & ~writes)
    return found.filter(on_any | ~implied)
