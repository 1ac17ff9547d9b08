import secrets
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.ir.arrays import ints
from graphstore.passes import Context, Pass
from graphstore.syntax import canonical
from graphstore.transforms.device._ops import REPLICATE
from graphstore.transforms.device._replicates import aliased_devices
from graphstore.transforms.tpu import _protos
from graphstore.transforms.tpu._cases import (
    UnfitError,
    each_case,
    integer_in,
    items_in,
    required,
    string_in,
    with_attributes,
    with_lists,
)
from graphstore.transforms.tpu._mirrored import (
    LOOP,
    looped_programs,
    passed_variables,
    private_variables,
    replicated_count,
)
from graphstore.transforms.tpu._snippets import PROGRAM, STRING, Snippet
from graphstore.transforms.tpu._topology import core_alias

_EXECUTE, _RESHARD = "tf.TPUExecuteAndUpdateVariables", "tf.TPUReshardVariables"
_STATE = f"tensor<!tf_type.resource<tensor<2x{STRING}>>>"
_NEW_STATE = f'%state = "tf.VarHandleOp"() {{device = $device}} : () -> {_STATE}'
_RESHARDING = (
    f'"tf_device.launch"() <{{device = $device}}> ({{\n  "{_RESHARD}"() : () -> ()\n  tf_device.return\n}}) : () -> ()'
)


@dataclass(frozen=True)
class TpuVariableRuntimeReformatting(Pass):
    """Lets a training loop keep its mirrored variables in the compiled program's format, and restores them after it.

        while {                                  %state = "tf.VarHandleOp"()     // one for each replica
          replicate([%a, %b] as %v) {            while {
            "tf.TPUExecuteAnd..."(%v, %p)   ->     replicate([%a, %b] as %v, [%state, ...] as %s) {
                                                     "tf.TPUReshardVariables"(%v, %p, %s)
                                                     "tf.TPUExecuteAnd..."(%v, %p) } }
                                                 replicate(...) { "tf.TPUReshardVariables"(%v, %default, %s) }

    The loop's body must have one replicate with one execution, and no other use for the variable, whose elements
    mustn't be 64 bits wide. The compile metadata is told which arguments these are. The state variables have random
    names, so that no two programs share one. It needs the extra `tpu`.
    """

    name = "tf-tpu-variable-runtime-reformatting"
    anchor = "builtin.module"
    triggers = (_EXECUTE,)

    def run(self, ir: Context) -> None:
        if not ir.has(LOOP):
            return
        queries = ("tpu/variable-updates", "device/replicates", "tpu/mirrored-arguments")
        ir.expect(*queries)
        executes, replicates, mirrored = (ir.find(query).cast({"op": pl.Int32}) for query in queries)
        programs = looped_programs(ir, executes.filter(ir.tables.op_uses.counts[ints(executes, "op")] > 0), replicates)
        passed = passed_variables(ir, programs)
        variables = private_variables(
            ir, passed.join(mirrored.rename({"op": "replicate"}), on=["replicate", "argument"])
        )
        programs = programs.join(passed, on="op", how="semi", maintain_order="left")
        mirroring = programs.filter(pl.col("replicate").is_in(mirrored["op"].implode()))
        _annotate(ir, with_lists(mirroring, variables, formatted="index"))
        variables = variables.drop_nulls("devices")
        if len(programs := programs.join(variables, on="op", how="semi", maintain_order="left")):
            programs = with_attributes(ir.tables, programs, "device", of="launch").with_row_index("row")
            states = _new_states(ir, programs)
            _restore_after(ir, programs, variables, states)
            _reshard_before(ir, programs, variables, _pass_states(ir, programs, states))


def _annotate(ir: Context, programs: pl.DataFrame) -> None:
    compilers = programs.group_by("compiler").agg(pl.col("formatted").explode().drop_nulls(), "reads", "updates")
    compilers = with_attributes(ir.tables, compilers.rename({"compiler": "op"}), "metadata")
    texts = each_case(ir.tables, compilers, _annotated, "metadata", "formatted", "reads", "updates")
    steps.set_attributes(ir, compilers.select("op", name=pl.lit("metadata"), value=texts))


def _annotated(text: str | None, formatted: Sequence[int], reads: Sequence[str], updates: Sequence[str]) -> str:
    data = required(string_in(text), "metadata", "a string")
    metadata = required(_protos.parsed("TPUCompileMetadataProto", data), "metadata", "a TPUCompileMetadataProto")
    if max(formatted, default=-1) >= len(metadata.args):
        raise UnfitError(f"has no argument {max(formatted)} in its metadata")
    read, updated = (
        [integer_in(item) for text in texts for item in items_in(text) or ()] for texts in (reads, updates)
    )
    results = dict(zip(read, updated, strict=False))
    allowed = _protos.ENUMS["EnableXlaSharding"]["ALLOWED"]
    for index in formatted:
        metadata.args[index].enable_xla_sharding = allowed
    for index, argument in enumerate(metadata.args):
        if argument.enable_xla_sharding == allowed and results.get(index) is not None:
            argument.retval_index_for_sharding = results[index]
    return steps.quote(metadata.SerializeToString())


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
