"""The ops that put variables in a program's format before it runs, and in the usual one after its loop."""

import secrets
from collections.abc import Sequence

import polars as pl

from graphstore import steps
from graphstore.ir.arrays import ints
from graphstore.passes import Context
from graphstore.syntax import canonical
from graphstore.transforms.device._ops import REPLICATE
from graphstore.transforms.device._replicates import aliased_devices
from graphstore.transforms.tpu._cases import (
    each_case,
    with_attributes,
    with_lists,
)
from graphstore.transforms.tpu._mirrored import (
    replicated_count,
)
from graphstore.transforms.tpu._snippets import PROGRAM, STRING, Snippet
from graphstore.transforms.tpu._topology import core_alias

_RESHARD = "tf.TPUReshardVariables"
_STATE = f"tensor<!tf_type.resource<tensor<2x{STRING}>>>"
_NEW_STATE = f'%state = "tf.VarHandleOp"() {{device = $device}} : () -> {_STATE}'
_RESHARDING = (
    f'"tf_device.launch"() <{{device = $device}}> ({{\n  "{_RESHARD}"() : () -> ()\n  tf_device.return\n}}) : () -> ()'
)


def reshard(ir: Context, programs: pl.DataFrame, variables: pl.DataFrame) -> None:
    """For the `looped_programs` that have any of these `private_variables`."""
    programs = with_attributes(ir.tables, programs, "device", of="launch").with_row_index("row")
    states = _new_states(ir, programs)
    _restore_after(ir, programs, variables, states)
    _reshard_before(ir, programs, variables, _pass_states(ir, programs, states))


def _new_states(ir: Context, programs: pl.DataFrame) -> pl.DataFrame:
    """For each program (`op`) and replica, a variable (`value`) that says what format the others are in."""
    cores = aliased_devices(programs["devices"]).filter(alias=core_alias(0))
    ir.tables.refuse(
        programs.join(cores, on="devices", how="anti")["replicate"], f"needs {core_alias(0)} among its devices"
    )
    states = programs.select("op", "replicate", "devices", anchor="loop").join(cores, on="devices").sort("op", "branch")
    made = steps.insert(ir, _NEW_STATE, states)
    names = pl.Series(f'"VariablesFormatState_{secrets.randbits(64)}"' for _ in range(len(made)))
    steps.set_attributes(ir, made.select("op", name=pl.lit("shared_name"), value=names))
    return states.select("op", "replicate", value=made["state"])


def _pass_states(ir: Context, programs: pl.DataFrame, states: pl.DataFrame) -> pl.Series:
    """Makes the states one more replicated input of each replicate. Returns its argument."""
    tables, replicates = ir.tables, ints(programs, "replicate")
    counts, replicas = replicated_count(tables, programs), ints(programs, "replicas")
    operands = ir.operands(replicates)
    packed = operands.filter(ints(operands, "index") >= (counts * replicas).repeat(tables.op_uses.counts[replicates]))
    steps.erase_operands(ir, packed)
    steps.append_operands(ir, pl.concat([states.select(op="replicate", value="value"), packed.select("op", "value")]))
    sizes = programs.with_columns(
        each=(counts + 1) * replicas, packed=tables.op_uses.counts[replicates] - counts * replicas
    )
    steps.strip_attributes(ir, replicates, keep="^(n|devices)$")
    segments = pl.format("array<i32: {}, {}>", "each", "packed")
    steps.set_attributes(ir, sizes.select(op="replicate", name=pl.lit("operandSegmentSizes"), value=segments))
    arguments = pl.DataFrame({"block": tables.entry_block(replicates), "index": counts})
    return pl.Series(steps.add_arguments(ir, arguments.with_columns(type=pl.lit(_STATE))))


def _reshard_before(ir: Context, programs: pl.DataFrame, variables: pl.DataFrame, states: pl.Series) -> None:
    launches = ints(steps.insert(ir, _RESHARDING, programs.select("device", anchor="launch")), "op")
    programs = programs.with_columns(reshard=ir.tables.block_ops.nth(ir.tables.entry_block(launches), 0), state=states)
    operands = [variables.join(programs.select("op", "reshard"), on="op", maintain_order="left"), programs, programs]
    columns = zip(operands, ("value", "program", "state"), strict=True)
    steps.append_operands(ir, pl.concat(frame.select(op="reshard", value=column) for frame, column in columns))


def _restore_after(ir: Context, programs: pl.DataFrame, variables: pl.DataFrame, states: pl.DataFrame) -> None:
    is_packed = pl.col("handles").list.len() == 1
    handles = variables.select("op", value="handles", packed=is_packed).explode("value")
    inputs = pl.concat([handles, states.select("op", "value", packed=False)], how="vertical_relaxed")
    inputs = inputs.sort("packed", maintain_order=True).join(
        programs.select("op", "row"), on="op", maintain_order="left"
    )
    inputs = inputs.with_columns(ir.tables.values["type"].gather(inputs["value"]))
    programs = with_lists(programs, inputs.filter(~pl.col("packed")), replicated="type")
    programs = with_lists(programs, inputs.filter("packed"), packed="type")
    texts = each_case(ir.tables, programs, _restoration, "replicas", "devices", "device", "replicated", "packed")
    steps.splice(ir, programs.select(anchor="loop", side=pl.lit("after"), text=texts), inputs)


def _restoration(replicas: int, devices: str, device: str, replicated: Sequence[str], packed: Sequence[str]) -> str:
    """Reshards to the empty key, which is the usual format. The states are the last replicated input."""
    snippet = Snippet([*replicated, *packed])
    key = snippet.constant(f'dense<""> : {PROGRAM}')
    body = snippet.nested([*replicated[::replicas], *packed])
    variables = [*body.arguments]
    state = variables.pop(len(replicated) // replicas - 1)
    body.launch(canonical.unquote(device), _RESHARD, [*variables, key, state], [])
    sizes = canonical.dense_array("i32", [len(replicated), len(packed)])
    attributes = {"n": f"{replicas} : i32", "devices": devices, "operandSegmentSizes": sizes}
    snippet.op(REPLICATE, snippet.arguments, [], body.returning([]), **attributes)
    return snippet.returning([])
