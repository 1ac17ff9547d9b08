"""Resource aliasing, as TensorFlow has it: which resources each handle may stand for.

A function is analysed alone: its arguments are distinct resources, unless they are marked as the same.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from graphstore.derived.calls import CALLS, FUNCTION, first_argument
from graphstore.derived.types import shaped
from graphstore.facts import facts_of
from graphstore.ir.arrays import (
    NONE,
    Groups,
    Ints,
    Mask,
    arange,
    distinct,
    each_distinct,
    follow,
    full,
    ints,
    inverse,
    lookup,
    where,
)
from graphstore.ir.tables import Tables
from graphstore.kernels.call_tracing import trace_calls
from graphstore.kernels.gathering import gather_labels
from graphstore.syntax import canonical

WRAPPERS = ("tf_device.cluster", "tf_device.launch", "tf_executor.graph", "tf_executor.island")
"""The ops that run their one region once, and return what it yields."""
BRANCHING = ("tf.CaseRegion", "tf.IfRegion")

_NAMED = ("tf.SummaryWriter", "tf.VarHandleOp", "tf._TfrtGetResource")
_ANONYMOUS = '"cd2c89b7-88b7-44c8-ad83-06c2a9158347"'
"""The shared name by which TensorFlow asks for a resource of the op's own."""
_ARGUMENT_ID = "tf._resource_arg_unique_id"


class Aliases(NamedTuple):
    resources: pl.DataFrame
    """Each has an `op` in its program, a `kind`, a `name`, and is `fresh` if made anew whenever its op runs."""
    handles: pl.DataFrame
    """Each `value` of resource type, with each `resource` that it may be. NONE is any."""


def handle_mask(tables: Tables) -> Mask:
    """For every value, whether it is a resource or a tensor of them."""

    def is_handle(type: str) -> bool:
        return "!tf_type.resource" in type and (shaped(type).dtype or type).partition("<")[0] == "!tf_type.resource"

    return each_distinct(tables.values["type"], is_handle)


def argument_attributes(tables: Tables, name: str) -> pl.DataFrame:
    """The `value` and the attribute's `text` for each argument of a function that has the attribute."""
    lists = tables.attribute("arg_attrs").filter(pl.col("value").cast(pl.String).str.contains(name, literal=True))
    found = [
        (value, text)
        for op, dictionaries in lists.filter(tables.named(FUNCTION)[ints(lists, "op")]).rows()
        if (body := tables.entry_block(np.array([op]))[0]) != NONE
        for value, entries in zip(tables.block_arguments[body].tolist(), canonical.elements(dictionaries), strict=False)
        if (text := canonical.entries(entries).get(name))
    ]
    return pl.DataFrame(found, {"value": pl.Int32, "text": pl.String}, orient="row")


def aliases(tables: Tables, callees: pl.DataFrame) -> Aliases:
    flow = _Flow(tables, callees)
    roots = _roots(tables, flow.values[:-1])
    resources = roots.unique("resource", keep="first", maintain_order=True).select("op", "kind", "name", "fresh")
    if len(flow.values) == 1:
        return Aliases(resources, roots.select("value", "resource"))
    nodes, sources = flow.edges()

    # Most handles have one source, and following pointers settles those.
    count = len(flow.values)
    fan_in = np.bincount(nodes, minlength=count)
    single = fan_in[nodes] == 1
    pointer = arange(count)
    pointer[nodes[single]] = sources[single]
    pointer = follow(pointer)
    label = full(count)
    label[flow.node[ints(roots, "value")]] = ints(roots, "resource")
    ends = where(fan_in <= 1)
    holders, labels = gather_labels(nodes[~single], pointer[sources[~single]], ends, label[ends])

    held = Groups.by_row(holders, count)
    values = np.repeat(flow.values[:-1], held.counts[pointer[:-1]])
    return Aliases(resources, pl.DataFrame({"value": values, "resource": labels[held.of(pointer[:-1])]}).cast(pl.Int32))


class _Flow:
    """How handles pass from value to value. A node is a handle, and the last node is any other value."""

    def __init__(self, tables: Tables, callees: pl.DataFrame) -> None:
        self._tables, self._callees = tables, callees
        in_function = tables.layout.within(where(tables.named(FUNCTION) & tables.layout.live))
        handles = where(handle_mask(tables) & lookup(in_function, tables.value_owner, False))
        self.values = np.append(handles, NONE)
        self.node = np.append(inverse(handles, len(tables.values)), NONE) % len(self.values)
        """By value, and by NONE."""
        results = tables.values.select("op", "index")[handles].with_columns(node=arange(len(handles)))
        self._results = results.filter(pl.col("op") != NONE)
        self._origin = arange(len(self.values))
        self._index = lookup(ints(tables.values, "index"), self.values)
        self._region = lookup(ints(tables.blocks, "region"), lookup(ints(tables.values, "block"), self.values))
        """By node: the region that it is an argument of, or NONE."""

    def edges(self) -> tuple[Ints, Ints]:
        """Pairs of a node and a node that it may be a copy of."""
        tables = self._tables
        copies = [self._operands("tf.Identity", "tf.IdentityN"), self._yields(*WRAPPERS)]
        self._trace(copies)
        replicated = self._results_of("tf.TPUReplicatedInput")
        operands = tables.uses[tables.op_uses.of(ints(replicated, "op"))].join(replicated, on="op")
        copies += [
            self._operands("tf.Cast"),
            self._yields(*BRANCHING),
            (ints(operands, "node"), self.node[ints(operands, "value")]),
            self._passed(self._called(*CALLS, "tf.Case", "tf.If")),
            *self._loops(),
        ]
        nodes, sources = (np.concatenate(ends) for ends in zip(*copies, strict=True))
        return nodes[nodes != sources], sources[nodes != sources]

    def _trace(self, copies: list[tuple[Ints, Ints]]) -> None:
        """Finds where each node comes from, through these copies and through calls that return an argument."""
        for nodes, sources in copies:
            self._origin[nodes] = sources
        tables, calls = self._tables, self._called(*CALLS)
        ops, bodies, used = ints(calls, "op"), ints(calls, "region"), ints(tables.uses, "value")
        skipped = first_argument(tables, ops)

        def passed(row: int, node: int) -> int:
            index, operands = self._index[node] + skipped[row], tables.op_uses[ops[row]]
            is_parameter = self._region[node] == bodies[row] and index < len(operands)
            return int(self.node[used[operands[index]]]) if is_parameter else NONE

        self._origin = trace_calls(follow(self._origin), ints(calls, "node"), self._yielded(calls), passed)

    def _results_of(self, *names: str) -> pl.DataFrame:
        return self._results.filter(self._tables.named(*names)[ints(self._results, "op")])

    def _operands(self, *names: str) -> tuple[Ints, Ints]:
        results = self._results_of(*names)
        return ints(results, "node"), self.node[self._tables.operand(ints(results, "op"), ints(results, "index"))]

    def _yields(self, *names: str) -> tuple[Ints, Ints]:
        results = self._results_of(*names).join(
            self._tables.regions.select("op", region=arange(len(self._tables.regions))), on="op"
        )
        return ints(results, "node"), self._yielded(results)

    def _called(self, *names: str) -> pl.DataFrame:
        """These ops' results, once with the `region` of each function that the op runs."""
        results = self._results_of(*names).join(self._callees, on="op")
        return results.select("op", "index", "node", region=self._tables.op_regions.nth(ints(results, "function"), 0))

    def _yielded(self, results: pl.DataFrame) -> Ints:
        """The node that each result's `region` gives for it, if that is one block."""
        tables, regions = self._tables, ints(results, "region")
        rows = where(lookup(tables.region_blocks.counts, regions) == 1)
        ends = tables.block_ops.last(tables.region_blocks.nth(regions[rows], 0))
        rows, ends = rows[ends != NONE], ends[ends != NONE]
        values = full(len(results))
        values[rows] = tables.operand(ends, ints(results, "index")[rows])
        return np.take(self.node, values)

    def _argument(self, results: pl.DataFrame) -> Ints:
        """The index of the argument that each result's `region` gives for it, or NONE."""
        nodes = self._origin[self._yielded(results)]
        return np.where(self._region[nodes] == ints(results, "region"), self._index[nodes], NONE)

    def _passed(self, results: pl.DataFrame) -> tuple[Ints, Ints]:
        ops, argument = ints(results, "op"), self._argument(results)
        index = np.where(argument == NONE, NONE, argument + first_argument(self._tables, ops))
        return ints(results, "node"), self.node[self._tables.operand(ops, index)]

    def _loops(self) -> list[tuple[Ints, Ints]]:
        """A loop's result is the operand that its body passes on, or what an earlier iteration put there."""
        inline = self._results_of("tf.WhileRegion")
        inline = inline.with_columns(region=self._tables.op_regions.nth(ints(inline, "op"), 1))
        results = pl.concat([self._called("tf.While"), inline], how="vertical_relaxed")
        earlier = self._tables.op_results.nth(ints(results, "op"), self._argument(results))
        return [self._passed(results), (ints(results, "node"), self.node[earlier])]


def _roots(tables: Tables, handles: Ints) -> pl.DataFrame:
    """The handles that bring a resource into a function: each `value`, its `resource`, and what `Aliases` lists."""
    owner = tables.value_owner[handles]
    function = tables.layout.nearest(tables.named(FUNCTION))[owner] if len(handles) else owner
    found = tables.values.select("block", "index")[handles].with_columns(value=handles, op=owner, function=function)
    found = found.cast(pl.Int32).with_columns(pre=tables.layout.pre[owner])
    is_entry = lookup(ints(tables.blocks, "index"), ints(found, "block")) == 0
    parts = [_arguments(tables, found.filter(is_entry)), _allocations(tables, found.filter(pl.col("block") == NONE))]
    # Handles with one `key` in one function are one resource. The numbering is in TensorFlow's order.
    roots = pl.concat(parts, how="diagonal").sort("rank", "pre", "index")
    roots = roots.with_columns(pl.col("key").fill_null(pl.col("value").cast(pl.String))).with_row_index("row")
    return roots.with_columns(resource=pl.col("row").min().over("function", "key").rank("dense").cast(pl.Int32) - 1)


def _arguments(tables: Tables, arguments: pl.DataFrame) -> pl.DataFrame:
    return arguments.join(argument_attributes(tables, _ARGUMENT_ID), on="value", how="left").with_columns(
        key="argument " + pl.col("text"), kind=pl.lit("argument"), name=pl.lit(""), fresh=False, rank=1
    )


def _allocations(tables: Tables, results: pl.DataFrame) -> pl.DataFrame:
    names, unique = distinct(tables.ops["name"].gather(results["op"]))
    kinds = [
        (number, int(effect.partition("@result")[2]), effect.removeprefix("Allocate:").partition("@")[0])
        for number, name in enumerate(unique)
        for effect in facts_of(name).effects
        if effect.startswith("Allocate:") and "@result" in effect
    ]
    allocated = pl.DataFrame(kinds, {"number": pl.Int32, "index": pl.Int32, "kind": pl.String}, orient="row")
    results = results.with_columns(number=names, op_name=unique.gather(names))
    results = results.join(allocated, on=["number", "index"], how="left")
    op_name, kind, name = pl.col("op_name"), pl.col("kind"), pl.col("name")
    named, fresh = op_name.is_in(_NAMED), op_name.str.starts_with("tf.Anonymous") | (op_name == "tf.StackV2")
    results = results.filter(named | kind.is_not_null())

    name_texts, container, device = (
        _per_result(tables, results, key) for key in ("shared_name", "container", "device")
    )
    results = results.with_columns(name=name_texts, place=container + device, fresh=fresh)
    # Of any other op's resource, only the kind is known.
    key = pl.when(named & (name != _ANONYMOUS)).then(name + pl.col("place")).when(~named & ~fresh).then(kind)
    return results.with_columns(
        key=key,
        kind=kind.fill_null("Variable"),
        name=pl.when(named).then(name.str.slice(1).str.strip_suffix('"')).otherwise(pl.lit("")),
        rank=pl.when(named | fresh).then(2).otherwise(0),
    )


def _per_result(tables: Tables, results: pl.DataFrame, attribute: str) -> pl.Series:
    """The attribute of each result's op or, if that is an array, the result's element of it."""
    texts = tables.attribute_of(ints(results, "op"), attribute, '""')
    arrays = texts.str.starts_with("[").arg_true()
    pairs = zip(texts.gather(arrays), results["index"].gather(arrays), strict=True)
    return texts.scatter(arrays, ["".join(canonical.elements(text)[index : index + 1]) for text, index in pairs])
