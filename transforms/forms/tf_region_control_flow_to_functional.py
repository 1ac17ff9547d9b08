from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.facts import Trait, ops_with
from graphstore.ir.arrays import NONE, Ints, ints, lookup, mask_of
from graphstore.passes import Context, Pass
from graphstore.transforms.forms._calls import CASE, GENERATOR, IF, WHILE, calling_regions
from graphstore.transforms.forms._names import function_names

# For each region: how its function's name ends, and the attribute that refers to it. A Case lists its branches.
_ROLES = pl.DataFrame(
    [
        (IF, 0, "_then", "then_branch"),
        (IF, 1, "_else", "else_branch"),
        (WHILE, 0, "_cond", "cond"),
        (WHILE, 1, "_body", "body"),
        (GENERATOR, 0, "_init", "init_func"),
        (GENERATOR, 1, "_next", "next_func"),
        (GENERATOR, 2, "_finalize", "finalize_func"),
    ],
    ["name", "region", "suffix", "attribute"],
    orient="row",
)
_DEFAULTS = pl.DataFrame(
    [(WHILE, "parallel_iterations", "10"), (GENERATOR, "metadata", '""')],
    ["name", "attribute", "value"],
    orient="row",
)
_ASKED_NAMES = ("_then_func_name", "_else_func_name")
_KEPT = "^(_.*|device|is_stateless|parallel_iterations|shape_invariant)$"
_KEPT_BY_GENERATORS = "^(metadata|output_shapes|output_types|operandSegmentSizes)$"


@dataclass(frozen=True)
class RegionControlFlowToFunctional(Pass):
    """Turns each IfRegion, CaseRegion, WhileRegion and GeneratorDatasetRegion into an op that names functions.

        "tf.IfRegion"(%p) ({
          %0 = "tf.Neg"(%x)         "tf.If"(%p, %x) <{then_branch = @tf.IfRegion_then,
          "tf.Yield"(%0)        ->                    else_branch = @tf.IfRegion_else}>
        }, {
          "tf.Yield"(%x)
        })

    What the regions use from outside is passed in, except for constants, which are copied in. Regions that only
    call a function get no new one.
    """

    name = "tf-region-control-flow-to-functional"
    anchor = "builtin.module"
    triggers = (IF, CASE, WHILE, GENERATOR)

    def run(self, ir: Context) -> None:
        ir.expect("general/ops-named", "forms/region-calls")
        ops = _in_naming_order(ir, ints(ir.find("general/ops-named", names=list(self.triggers)), "op"))
        calling, passed = calling_regions(ir, ops["op"])
        regions = steps.regions_of(ir, ops["op"]).cast(pl.Int64).join(ops, on="op", maintain_order="left")
        regions = regions.join(_ROLES, on=["name", "region"], how="left", maintain_order="left")
        regions = regions.join(calling, on=["op", "region"], how="left", maintain_order="left")
        regions = _named(ir, regions)

        steps.append_operands(ir, passed)
        steps.erase_regions(ir, calling)
        _skip_to_bool(ir, ops.filter(name=IF)["op"])
        outlined = regions.filter(pl.col("symbol").is_null())
        for batch in ir.innermost_first(outlined.unique("op", maintain_order=True)):
            _copy_constants_in(ir, batch["op"])
            _pass_captures(ir, batch)
        _make_functional(ir, ops, pl.concat([regions.drop_nulls("symbol"), _outlined(ir, outlined)]))


def _in_naming_order(ir: Context, ops: Ints) -> pl.DataFrame:
    """Each `op` of a `module`'s own functions, with its `name`: the last function first, and inner ops first."""
    tables, layout = ir.tables, ir.tables.layout
    is_own = tables.named("func.func") & lookup(mask_of(ir.anchors, len(tables.ops)), layout.parent, False)
    functions = layout.nearest(is_own)[ops]
    order = np.lexsort((layout.post[ops], -layout.pre[functions]))
    names = tables.ops["name"].gather(ops).cast(pl.String)
    found = pl.DataFrame({"op": ops, "name": names, "module": layout.parent[functions]})
    return found[order].filter(functions[order] != NONE)


def _named(ir: Context, regions: pl.DataFrame) -> pl.DataFrame:
    """With a `function` name for each. A generator takes a name even for a region that needs none."""
    for_then, for_else = (ir.tables.attribute_of(ints(regions, "op"), name) for name in _ASKED_NAMES)
    regions = regions.with_columns(
        pl.col("suffix").fill_null(pl.format("_branch{}", "region")),
        asked=pl.when(name=IF).then(pl.when(region=0).then(for_then).otherwise(for_else)),
    )
    takes_name = pl.col("symbol").is_null() | (pl.col("name") == GENERATOR)
    unnamed, named = regions.filter(~takes_name), regions.filter(takes_name)
    functions = pl.Series(function_names(ir.tables, named), dtype=pl.String)
    return pl.concat([unnamed, named.with_columns(function=functions)], how="diagonal")


def _skip_to_bool(ir: Context, ifs: pl.Series) -> None:
    """An If takes a condition of any type."""
    producers = ints(ir.tables.values, "op")[ir.tables.operand(ifs.to_numpy(), 0)]
    converted = lookup(ir.tables.named("tf.ToBool"), producers, False)
    conversions = producers[converted]
    conditions = pl.DataFrame({"op": ifs.filter(converted), "value": ir.tables.operand(conversions, 0)})
    steps.set_operands(ir, conditions.with_columns(index=0))
    steps.erase(ir, conversions[~np.isin(ir.tables.op_results.nth(conversions, 0), ints(ir.tables.uses, "value"))])


def _copy_constants_in(ir: Context, ops: pl.Series) -> None:
    tables, uses = ir.tables, steps.captured_uses(ir, ops)
    uses = uses.with_columns(
        constant=ints(tables.values, "op")[ints(uses, "value")],
        block=tables.entry_block(ints(uses, "op"), ints(uses, "region")),
    )
    uses = uses.filter(lookup(tables.named(*ops_with(Trait.CONSTANT)), ints(uses, "constant"), False))
    constants = uses.select("block", op="constant", copy="block", side=pl.lit("start")).unique(maintain_order=True)
    copies = steps.clone(ir, constants.reverse()).values.select(block="copy", value="original", by="clone")
    steps.redirect(ir, uses.join(copies.cast(pl.Int32), on=["block", "value"]))


def _pass_captures(ir: Context, ops: pl.DataFrame) -> None:
    """A While carries its captures through its body, and its condition yields only the verdict."""
    captured = steps.isolate(ir, ops["op"])
    ir.tables.refuse(
        captured.filter(pl.col("op").is_in(ops.filter(name=GENERATOR)["op"].implode()))["op"],
        "has no functional form, since its regions use values from outside",
    )
    steps.append_operands(ir, captured)

    loops = ops.filter(name=WHILE)["op"]
    carried = captured.filter(pl.col("op").is_in(loops.implode()))
    results = steps.add_results(ir, carried)
    bodies = ir.tables.entry_block(ints(carried, "op"), 1)
    arguments = ir.tables.block_arguments.nth(bodies, ints(ir.tables.values, "index")[results])
    steps.append_operands(ir, pl.DataFrame({"op": ir.tables.block_ops.last(bodies), "value": arguments}))
    steps.erase_operands(ir, ir.operands(ir.terminators(loops)).filter(pl.col("index") > 0))


def _outlined(ir: Context, regions: pl.DataFrame) -> pl.DataFrame:
    """The regions, with the `symbol` of a new private function for each. The last one made comes first."""
    modules = ir.tables.layout.nearest(ir.tables.named("builtin.module"))[ints(regions, "op")]
    functions = regions.select(
        "op",
        name="function",
        region=pl.int_range(pl.len()).over("op"),
        block=ir.tables.entry_block(modules),
        side=pl.lit("start"),
        rank=-pl.int_range(pl.len()),
    )
    made = steps.outline(ir, functions)
    steps.set_attributes(ir, made.with_columns(name=pl.lit("sym_visibility"), value=pl.lit('"private"')))
    return regions.with_columns(made["symbol"])


def _make_functional(ir: Context, ops: pl.DataFrame, regions: pl.DataFrame) -> None:
    others = ops.filter(pl.col("name") != GENERATOR)
    steps.strip_attributes(ir, others["op"], _KEPT)
    steps.strip_attributes(ir, ops.filter(name=GENERATOR)["op"], _KEPT_BY_GENERATORS)
    steps.rename(ir, ops.with_columns(pl.col("name").str.strip_suffix("Region")))
    branches = regions.filter(name=CASE).group_by("op").agg(pl.col("symbol").str.join(", "))
    attributes = [
        regions.drop_nulls("attribute").select("op", name="attribute", value="symbol"),
        branches.select("op", name=pl.lit("branches"), value=pl.format("[{}]", "symbol")),
        others.select("op", name=pl.lit("_xla_propagate_compile_time_consts"), value=pl.lit("true")),
    ]
    steps.set_attributes(ir, pl.concat(attributes))
    steps.set_attributes(ir, ops.join(_DEFAULTS, on="name").select("op", "value", name="attribute"), overwrite=False)
