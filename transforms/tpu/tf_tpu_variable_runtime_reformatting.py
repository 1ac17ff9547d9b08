from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.ir.arrays import ints
from graphstore.passes import Context, Pass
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
)
from graphstore.transforms.tpu._resharding import reshard

_EXECUTE = "tf.TPUExecuteAndUpdateVariables"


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
            reshard(ir, programs, variables)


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
