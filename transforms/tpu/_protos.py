"""The protocol buffers and fingerprints that TPU ops hold in string attributes. The libraries load on first use.

Field names and numbers are those of TensorFlow 2.22.1 and its XLA. Fields that aren't listed are kept unread.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

from graphstore.errors import Error

if TYPE_CHECKING:
    from google.protobuf.descriptor_pool import DescriptorPool

Message: TypeAlias = Any
"""Its fields are known only at run time."""

# Each field is its number, name and type; `*` marks a repeated one.
_MESSAGES = {
    "TopologyProto": "1 mesh_shape int32*, 2 num_tasks int32, 3 num_tpu_devices_per_task int32,"
    " 4 device_coordinates int32*",
    "DeviceAssignmentProto": "1 replica_count int32, 2 computation_count int32,"
    " 3 computation_devices ComputationDevice*",
    "ComputationDevice": "1 replica_device_ids int64*",
    "TPUCompileMetadataProto": "1 args Arg*, 2 retvals Retval*, 3 num_replicas int32, 4 num_cores_per_replica int32,"
    " 6 function_library_fingerprint uint64, 8 device_assignment DeviceAssignmentProto, 9 session_handle string,"
    " 10 guaranteed_const_fingerprint string, 11 padding_maps PaddingMap*, 12 step_marker_location StepMarkerLocation,"
    " 13 xla_fusion_autotuner_thresh int64, 14 enable_automatic_model_parallelism bool,"
    " 15 use_spmd_for_xla_partitioning bool, 17 mlir_fingerprint uint64, 18 use_auto_spmd_for_xla_partitioning bool,"
    " 19 auto_spmd_mesh_shape int64*, 20 auto_spmd_mesh_ids int64*, 21 compile_options TPUCompileOptions,"
    " 22 module_name string, 23 use_shardy_partitioner bool",
    "Arg": "1 dtype DataType, 2 shape TensorShapeProto, 3 kind Kind, 4 sharding OpSharding,"
    " 5 is_same_data_across_replicas bool, 6 enable_xla_sharding EnableXlaSharding, 7 fast_mem bool,"
    " 8 retval_index_for_sharding int32, 9 unrestricted_layout bool, 10 name string, 11 requires_xla_broadcast bool,"
    " 12 is_bounded_dynamic_dim bool*",
    "Retval": "1 sharding OpSharding",
    "PaddingMap": "1 arg_index int32, 2 shape_index int32, 3 padding_arg_index int32",
    "TPUCompileOptions": "1 matrix_unit_operand_precision Precision",
    "TensorShapeProto": "2 dim Dim*, 3 unknown_rank bool",
    "Dim": "1 size int64, 2 name string",
    "OpSharding": "1 type ShardingType, 2 tile_shape ShapeProto, 3 tile_assignment_dimensions int64*,"
    " 4 tile_assignment_devices int64*, 5 tuple_shardings OpSharding*, 6 replicate_on_last_tile_dim bool,"
    " 7 metadata OpMetadata*, 8 last_tile_dims ShardingType*, 9 iota_reshape_dims int64*,"
    " 10 iota_transpose_perm int32*, 11 is_shard_group bool, 12 shard_group_id int64,"
    " 13 shard_group_type ShardGroupType",
    "OpMetadata": "1 op_type string, 2 op_name string, 3 source_file string, 4 source_line int32,"
    " 12 deduplicated_name string, 15 stack_frame_id int32, 16 scheduling_name string, 17 source_end_line int32,"
    " 18 source_column int32, 19 source_end_column int32",
    "ShapeProto": "2 element_type PrimitiveType, 3 dimensions int64*, 4 tuple_shapes ShapeProto*,"
    " 5 layout LayoutProto, 6 is_dynamic_dimension bool*",
    "LayoutProto": "1 minor_to_major int64*, 6 tiles TileProto*, 7 element_size_in_bits int64, 8 memory_space int64,"
    " 11 index_primitive_type PrimitiveType, 12 pointer_primitive_type PrimitiveType,"
    " 15 dynamic_shape_metadata_prefix_bytes int64, 16 tail_padding_alignment_in_elements int64",
    "TileProto": "1 dimensions int64*",
}

_DATA_TYPES = (
    "FLOAT DOUBLE INT32 UINT8 INT16 INT8 STRING COMPLEX64 INT64 BOOL QINT8 QUINT8 QINT32 BFLOAT16 QINT16 QUINT16 UINT16"
    " COMPLEX128 HALF RESOURCE VARIANT UINT32 UINT64 FLOAT8_E5M2 FLOAT8_E4M3FN FLOAT8_E4M3FNUZ FLOAT8_E4M3B11FNUZ"
    " FLOAT8_E5M2FNUZ INT4 UINT4 INT2 UINT2 FLOAT4_E2M1FN"
)
_REFERENCE_OFFSET = 100


def _numbered(names: str, first: int = 0, form: str = "{}") -> dict[str, int]:
    return {form.format(name): number for number, name in enumerate(names.split(), first)}


ENUMS = {
    "DataType": _numbered(f"INVALID {_DATA_TYPES}", form="DT_{}")
    | _numbered(_DATA_TYPES, _REFERENCE_OFFSET + 1, "DT_{}_REF"),
    "PrimitiveType": _numbered(
        "PRIMITIVE_TYPE_INVALID PRED S8 S16 S32 S64 U8 U16 U32 U64 F16 F32 F64 TUPLE OPAQUE_TYPE C64 BF16 TOKEN C128"
        " F8E5M2 F8E4M3FN S4 U4 F8E4M3B11FNUZ F8E5M2FNUZ F8E4M3FNUZ S2 U2 F8E4M3 F8E3M4 S1 U1 F4E2M1FN F8E8M0FNU"
    ),
    "Kind": _numbered("INVALID PARAMETER VARIABLE GUARANTEED_CONSTANT"),
    "EnableXlaSharding": _numbered("DISALLOWED TENTATIVE ALLOWED"),
    "Precision": _numbered("DEFAULT BFLOAT16 FLOAT32 TENSOR_FLOAT32"),
    "ShardingType": _numbered("REPLICATED MAXIMAL TUPLE OTHER MANUAL UNKNOWN UNREDUCED"),
    "ShardGroupType": _numbered("AS LIKE"),
    "StepMarkerLocation": _numbered(
        "AT_ENTRY AT_TOP_LEVEL_WHILE_LOOP NONE AT_SECOND_LEVEL_WHILE_LOOP", form="STEP_MARK_{}"
    ),
}


def message(kind: str, /, **fields: object) -> Message:
    return _message_class(kind)(**fields)


def parsed(kind: str, data: bytes) -> Message | None:
    """None if the bytes are no such message."""
    read = message(kind)
    from google.protobuf.message import DecodeError

    try:
        read.ParseFromString(data)
    except DecodeError:
        return None
    return read


def as_text(proto: Message) -> str:
    """In protobuf's text format."""
    from google.protobuf import text_format

    return text_format.MessageToString(proto, as_utf8=False, print_unknown_fields=True)


def fingerprint(data: bytes) -> int:
    """TensorFlow's `Fingerprint64`."""
    with _extra():
        import farmhash
    return farmhash.fingerprint64(data)  # type: ignore[arg-type]  # Its stubs leave out bytes.


@contextmanager
def _extra() -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise Error('this pass needs the extra `tpu`; run `pip install "graphstore-ir[tpu]"`') from None


@cache
def _message_class(kind: str) -> Any:
    with _extra():
        from google.protobuf import message_factory
    return message_factory.GetMessageClass(_pool().FindMessageTypeByName(kind))


@cache
def _pool() -> "DescriptorPool":
    from google.protobuf import descriptor_pb2, descriptor_pool

    file = descriptor_pb2.FileDescriptorProto(name="tpu.proto", syntax="proto3")
    for name, values in ENUMS.items():
        # A holder for each, since enums side by side can't have values of one name.
        enum = file.message_type.add(name=name).enum_type.add(name="Value")
        for value, number in values.items():
            enum.value.add(name=value, number=number)
    for name, fields in _MESSAGES.items():
        described = file.message_type.add(name=name)
        for place, field_name, written in map(str.split, fields.split(",")):
            field, type = described.field.add(name=field_name, number=int(place)), written.rstrip("*")
            field.label = field.LABEL_OPTIONAL if type == written else field.LABEL_REPEATED
            if type in _MESSAGES:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{type}"
            elif type in ENUMS:
                field.type, field.type_name = field.TYPE_ENUM, f".{type}.Value"
            else:
                field.type = getattr(field, f"TYPE_{type.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool
