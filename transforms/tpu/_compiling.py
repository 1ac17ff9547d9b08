"""The ops that compile a cluster and check that this worked."""

from collections.abc import Sequence

import polars as pl

from graphstore import steps
from graphstore.ir.arrays import each_distinct, intern, ints
from graphstore.ir.tables import TEXT
from graphstore.passes import Context
from graphstore.transforms.tpu import _protos
from graphstore.transforms.tpu._cases import each_case, string_in, with_lists
from graphstore.transforms.tpu._encapsulating import encapsulated
from graphstore.transforms.tpu._metadata import is_static
from graphstore.transforms.tpu._snippets import PROGRAM, STRING, Snippet

_STATUS = f"tensor<{STRING}>"


def compile_attributes(ir: Context, clusters: pl.DataFrame, *, as_text: bool) -> pl.DataFrame:
    """For each cluster, from its `function` and its unfinished `metadata`: `mlir_module` and `metadata`."""
    functions = clusters["function"].unique(maintain_order=True)
    fingerprints, quoted = {}, []
    for function, text in zip(functions, encapsulated(ir.tables, functions.to_numpy()), strict=True):
        fingerprints[function] = _protos.fingerprint(text)
        quoted.append(steps.quote(text))

    def finished(function: int, data: bytes) -> str:
        metadata = _protos.message("TPUCompileMetadataProto", mlir_fingerprint=fingerprints[function])
        metadata.MergeFromString(data)
        return steps.quote(_protos.as_text(metadata) if as_text else metadata.SerializeToString())

    modules = pl.Series(quoted, dtype=TEXT).gather(intern(ints(clusters, "function")))
    metadata = each_case(ir.tables, clusters, finished, "function", "metadata").cast(TEXT)
    return pl.DataFrame({"mlir_module": modules, "metadata": metadata})


def insert_compilations(
    ir: Context, clusters: pl.DataFrame, attributes: pl.DataFrame, watchers: pl.DataFrame
) -> pl.DataFrame:
    """Compiles each cluster on its `compiler`, ahead of its `anchor`. The `watchers` each pass its status on.

    Returns the cluster's `row`, and the `index` and `value` of its status and then of each core's program.
    """
    operands = ir.operands(clusters["op"])
    dynamic = operands.filter(~each_distinct(operands["type"], is_static))
    watched = clusters.select("op", "key").join(watchers.drop("op"), on="key", maintain_order="left_right")
    clusters = with_lists(with_lists(clusters, dynamic, dynamic="type"), watched, watchers="device")
    texts = each_case(ir.tables, clusters, _compilation, "compiler", "devices", "dynamic", "watchers")
    places = clusters.select("anchor", origin="op", text=texts)
    made = steps.splice(ir, places, dynamic.join(clusters.select("op", "row"), on="op", maintain_order="left"))
    launches = ir.producers(made.values.filter(index=0)["value"])
    compilers = ir.tables.block_ops.nth(ir.tables.entry_block(launches), 0)
    steps.set_attributes(ir, attributes.with_columns(op=compilers).unpivot(index="op", variable_name="name"))
    return made.values


def _compilation(compiler: str, devices: Sequence[str], dynamic: Sequence[str], watchers: Sequence[str | None]) -> str:
    snippet = Snippet(dynamic)
    shapes = [snippet.op("tf.Shape", [operand], ["tensor<?xi64>"])[0] for operand in snippet.arguments]
    compiled = snippet.launch(compiler, "tf._TPUCompileMlir", shapes, [_STATUS, *[PROGRAM] * len(devices)])
    status = compiled[:1]
    for device in watchers:
        status = snippet.op("tf.Identity", status, [_STATUS], device=steps.quote(string_in(device) or compiler))
    snippet.launch(compiler, "tf.TPUCompileSucceededAssert", status, [])
    return snippet.returning(compiled)
