"""The ops that run a compiled cluster: a `tf.TPUExecute` on each logical core, with its share of the values."""

from collections.abc import Sequence
from itertools import islice

import polars as pl

from graphstore import steps
from graphstore.errors import counted
from graphstore.ir.arrays import ints
from graphstore.passes import Context
from graphstore.transforms.device._ops import PARALLEL_EXECUTE
from graphstore.transforms.tpu._cases import UnfitError, each_case, with_attributes, with_lists
from graphstore.transforms.tpu._metadata import INPUTS, OUTPUTS
from graphstore.transforms.tpu._partitions import Partitions
from graphstore.transforms.tpu._shardings import Sharding, shardings
from graphstore.transforms.tpu._snippets import PROGRAM, Snippet, Value
from graphstore.transforms.tpu._tiling import WEIGHT_MARK, joined, split, tile_count, tile_type

Share = list[tuple[int, Value]]
"""The logical cores that have a value, each with its piece of it."""


def insert_executions(
    ir: Context, clusters: pl.DataFrame, programs: pl.DataFrame, partitions: Partitions
) -> pl.DataFrame:
    """Runs each cluster on its `devices`, ahead of its `anchor`, and gives its users the results.

    Returns the cluster's `row`, and the `op` of any parallel_execute that was made for it.
    """
    producers = ir.producers(partitions.operands["value"])
    operands = partitions.operands.with_columns(marked=ir.tables.attribute_of(producers, WEIGHT_MARK).is_not_null())
    clusters = with_attributes(ir.tables, clusters, "_producer_name")
    clusters = with_lists(clusters, operands, input_parts="parts", marked="marked")
    clusters = with_lists(clusters, partitions.inputs, input_types="type")
    clusters = with_lists(clusters, partitions.results, output_parts="parts")
    columns = ("devices", "has_hosts", "_producer_name", "input_types", "input_parts", "marked", INPUTS)
    texts = each_case(ir.tables, clusters, _execution, *columns, "result_types", "output_parts", OUTPUTS)

    inputs = partitions.inputs.join(clusters.select("op", "row"), on="op", maintain_order="left")
    arguments = pl.concat([programs.select("row", "value"), inputs.select("row", "value")], how="vertical_relaxed")
    made = steps.splice(ir, clusters.select("anchor", origin="op", text=texts), arguments)
    steps.replace_uses(ir, partitions.outputs.select("value", by=made.values["value"]))
    return made.ops.filter(ir.tables.named(PARALLEL_EXECUTE)[ints(made.ops, "op")])


def _execution(
    devices: Sequence[str],
    has_hosts: bool,
    producer: str | None,
    input_types: Sequence[str],
    input_parts: Sequence[int | None],
    marked: Sequence[bool],
    inputs: str,
    result_types: Sequence[str],
    output_parts: Sequence[int | None],
    outputs: str,
) -> str:
    """It takes each core's program and then the inputs, and returns the outputs."""
    cores = len(devices)
    snippet = Snippet([*[PROGRAM] * cores, *input_types])
    arguments = iter(snippet.arguments[cores:])
    operands: list[list[Value]] = [[] for _ in devices]
    for sharding, parts, mark in zip(shardings(inputs, INPUTS, len(marked)), input_parts, marked, strict=True):
        if parts is None:
            share = _shared_out(snippet, next(arguments), sharding, cores, marked=mark)
        else:
            share = _assigned([*islice(arguments, parts)], sharding, cores)
        for core, piece in share:
            operands[core].append(piece)

    results = [*zip(result_types, shardings(outputs, OUTPUTS, len(result_types)), output_parts, strict=True)]
    holders = [_holders(sharding, cores, "result") for _, sharding, _ in results]
    held = [[index for index, among in enumerate(holders) if core in among] for core in range(cores)]
    piece_types = [tile_type(type, sharding) if sharding.is_tiled else type for type, sharding, _ in results]
    bodies, pieces = [snippet.nested() for _ in devices] if has_hosts or cores > 1 else [], []
    for core, (device, body) in enumerate(zip(devices, bodies or [snippet], strict=True)):
        types, given = [piece_types[index] for index in held[core]], [*operands[core], snippet.arguments[core]]
        pieces.append(body.launch(device, "tf.TPUExecute", given, types, _producer_name=producer))
    made = [piece for own in pieces for piece in own]
    if bodies:
        regions = map(Snippet.returning, bodies, pieces)
        made = snippet.op(PARALLEL_EXECUTE, [], [piece.type for piece in made], *regions)

    by_core: list[dict[int, Value]] = [{} for _ in results]
    places = [(core, index) for core in range(cores) for index in held[core]]
    for (core, index), piece in zip(places, made, strict=True):
        by_core[index][core] = piece
    # TensorFlow joins the last result first.
    gathered = [_gathered(snippet, own, *result) for own, result in zip(by_core[::-1], results[::-1], strict=True)]
    return snippet.returning([value for values in gathered[::-1] for value in values])


def _holders(sharding: Sharding, cores: int, role: str) -> Sequence[int]:
    """The cores that have a piece of a value."""
    if sharding.kind == "REPLICATED":
        return range(cores)
    if sharding.kind not in ("MAXIMAL", "OTHER") or not sharding.cores:
        raise UnfitError(f"has a {sharding.kind} sharding that puts a {role} on no core")
    if sharding.kind == "OTHER" and len(sharding.cores) != cores and (role == "result" or sharding.is_tiled):
        raise UnfitError(f"has {counted(cores, 'core')}, but a {role} is sharded among {len(sharding.cores)}")
    if sharding.is_replicated:
        return range(cores)
    if not all(0 <= core < cores for core in sharding.cores):
        raise UnfitError(f"has {counted(cores, 'core')}, but a {role} is sharded to {[*sharding.cores]}")
    return sharding.cores if sharding.is_tiled else sharding.cores[:1]


def _shared_out(snippet: Snippet, whole: Value, sharding: Sharding, cores: int, *, marked: bool) -> Share:
    holders = _holders(sharding, cores, "value")
    if not sharding.is_tiled:
        return [(core, whole) for core in holders]
    if (tiles := tile_count(sharding) * sharding.copies) != cores:
        raise UnfitError(f"has {counted(cores, 'core')}, but an operand is cut into {counted(tiles, 'tile')}")
    return [*zip(holders, split(snippet, whole, sharding, marked=marked), strict=True)]


def _assigned(parts: Sequence[Value], sharding: Sharding, cores: int) -> Share:
    """An operand that comes in parts."""
    holders = _part_holders(sharding, cores)
    if len(parts) < cores or (sharding.kind == "OTHER" and len(parts) != cores):
        raise UnfitError(f"has {counted(cores, 'core')}, but an operand of {counted(len(parts), 'part')}")
    return [*zip(holders, parts, strict=False)]


def _part_holders(sharding: Sharding, cores: int) -> Sequence[int]:
    if sharding.kind not in ("REPLICATED", "OTHER"):
        raise UnfitError(f"has a {sharding.kind} sharding for a value in parts, which must be replicated or tiled")
    return _holders(sharding._replace(is_replicated=sharding.kind == "REPLICATED"), cores, "value")


def _gathered(
    snippet: Snippet, pieces: dict[int, Value], type: str, sharding: Sharding, parts: int | None
) -> list[Value]:
    """A result, or so many parts of it, from the cores' pieces."""
    if parts is None and not sharding.is_tiled:
        return [pieces[min(pieces)]]
    holders = _part_holders(sharding, max(len(pieces), len(sharding.cores)))
    tiles = [pieces[core] for core in holders[:: sharding.copies]]
    if parts is None:
        return [joined(snippet, tiles, sharding, type)]
    if parts > len(tiles):
        raise UnfitError(f"has a result of {counted(len(tiles), 'tile')}, from which {parts} parts are taken")
    return tiles[:parts]
