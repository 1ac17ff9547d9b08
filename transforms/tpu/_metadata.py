"""The `TPUCompileMetadataProto` that describes a cluster to the compiler."""

import re
from collections.abc import Sequence
from functools import lru_cache

import polars as pl

from graphstore.derived.types import shaped
from graphstore.ir.tables import Tables
from graphstore.syntax import canonical
from graphstore.transforms.tpu import _protos
from graphstore.transforms.tpu._cases import (
    UnfitError,
    each_case,
    integer_in,
    items_in,
    required,
    string_in,
    with_attributes,
)
from graphstore.transforms.tpu._mesh import Placement
from graphstore.transforms.tpu._shardings import shardings

INPUTS, OUTPUTS = "input_sharding_configuration", "output_sharding_configuration"
_OPTIONS = (
    "step_marker_location",
    "use_spmd_for_xla_partitioning",
    "use_shardy_partitioner",
    "tpu_compile_options_proto",
)
_BOOLEANS = {"true": True, "false": False}
_DATA_TYPES = {"f16": "HALF", "f32": "FLOAT", "f64": "DOUBLE", "bf16": "BFLOAT16", "i1": "BOOL"}
_DATA_TYPES |= {"complex<f32>": "COMPLEX64", "complex<f64>": "COMPLEX128"}


def compile_metadata(tables: Tables, clusters: pl.DataFrame) -> pl.Series:
    """For each cluster, from its `function`, types, shardings and `replication`. It lacks a fingerprint."""
    clusters = with_attributes(tables, clusters, *_OPTIONS, "_dynamic_arg_index")
    clusters = with_attributes(tables, clusters, "arg_attrs", of="function")
    options = each_case(tables, clusters, _options, *_OPTIONS)
    arguments = each_case(tables, clusters, _arguments, "operand_types", INPUTS, "arg_attrs", "_dynamic_arg_index")
    results = each_case(tables, clusters, _results, "result_types", OUTPUTS)
    # Messages laid end to end read as one with all their fields.
    return options + arguments + results + clusters["replication"]


def is_static(type: str) -> bool:
    return type.startswith("tensor<") and shaped(type).elements is not None


def _serialized(**fields: object) -> bytes:
    data: bytes = _protos.message("TPUCompileMetadataProto", **fields).SerializeToString()
    return data


def _options(marker: str | None, spmd: str | None, shardy: str | None, options: str | None) -> bytes:
    location = required(string_in(marker), _OPTIONS[0], "a string").decode(errors="replace")
    if location and location not in _protos.ENUMS["StepMarkerLocation"]:
        raise UnfitError(f"has the {_OPTIONS[0]} {marker}, not one of {', '.join(_protos.ENUMS['StepMarkerLocation'])}")
    data, given = string_in(options), None
    if data is not None:
        given = required(_protos.parsed("TPUCompileOptions", data), _OPTIONS[3], "a TPUCompileOptions")
    return _serialized(
        step_marker_location=location or None,
        use_spmd_for_xla_partitioning=required(_BOOLEANS.get(spmd or ""), _OPTIONS[1], "true or false"),
        use_shardy_partitioner=shardy == "true",
        compile_options=given,
    )


def replication(placement: Placement) -> bytes:
    """The fields that say where a cluster runs."""
    replicas, cores = len(placement.replicas), len(placement.replicas[0])
    assignment = None
    if placement.replicas[0][0].id is not None:
        ids = [{"replica_device_ids": [replica[core].id for replica in placement.replicas]} for core in range(cores)]
        assignment = {"replica_count": replicas, "computation_count": cores, "computation_devices": ids}
    return _serialized(num_replicas=replicas, num_cores_per_replica=cores, device_assignment=assignment)


def _arguments(types: Sequence[str], sharded: str | None, annotations: str | None, dynamic: str | None) -> bytes:
    bounded = set(map(integer_in, items_in(dynamic) or ()))
    same = {
        index
        for index, annotation in enumerate(items_in(annotations) or ())
        if canonical.entries(annotation).get("mhlo.is_same_data_across_replicas") == "true"
    }
    return b"".join(
        _argument(type, sharding.proto, index in same, index in bounded)
        for index, (type, sharding) in enumerate(zip(types, shardings(sharded, INPUTS, len(types)), strict=True))
    )


@lru_cache(maxsize=1 << 12)
def _argument(type: str, sharding: bytes, is_same: bool, is_bounded: bool) -> bytes:
    data_type, sizes = _data_type(type), shaped(type).shape if type.startswith("tensor<") else None
    argument = {
        "dtype": data_type,
        "shape": {"unknown_rank": True} if sizes is None else {"dim": [{"size": size} for size in sizes]},
        "kind": "VARIABLE" if data_type == "DT_RESOURCE" else "PARAMETER",
        "sharding": _protos.parsed("OpSharding", sharding),
        "is_same_data_across_replicas": is_same,
        "is_bounded_dynamic_dim": [is_bounded],
    }
    return _serialized(args=[argument])


def _results(types: Sequence[str], sharded: str | None) -> bytes:
    protos = (_protos.parsed("OpSharding", sharding.proto) for sharding in shardings(sharded, OUTPUTS, len(types)))
    return _serialized(retvals=[{"sharding": proto} for proto in protos])


def _data_type(type: str) -> str:
    element = canonical.element_type(type)
    own = re.fullmatch(r"!tf_type\.(\w+?)(ref)?(?:<.*>)?", element, re.DOTALL)
    name = own[1] if own else element
    if name not in _DATA_TYPES and (integer := re.fullmatch(r"(u?)s?i(4|8|16|32|64)", name)):
        name = f"{integer[1]}int{integer[2]}"
    name = _DATA_TYPES.get(name) or re.sub(r"^F(?:LOAT)?8", "FLOAT8_", name.upper())
    data_type = f"DT_{name}{'_REF' if own and own[2] else ''}"
    if data_type not in _protos.ENUMS["DataType"]:
        raise UnfitError(f"has an operand of {type}, for which TensorFlow has no data type")
    return data_type
