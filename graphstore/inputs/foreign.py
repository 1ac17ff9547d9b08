"""Says what a file is when it turns out not to be MLIR text."""

import re

BYTECODE = b"ML\xefR"
_HEAD = 4096

_KINDS = (
    (rb"\xff\xfe|\xfe\xff|(?:[^\0]\0){4}|(?:\0[^\0]){4}", "UTF-16 text; save it as UTF-8"),
    (rb"\x1f\x8b", "compressed with gzip; name it NAME.mlir.gz, or unpack it"),
    (rb"\x28\xb5\x2f\xfd", "compressed with zstd; name it NAME.mlir.zst, or unpack it"),
    (rb"PK\x03\x04", "a zip archive, not MLIR; unpack it"),
    (rb"....TFL3", "a TFLite model, not MLIR; convert it first, such as with flatbuffer_translate"),
    (
        rb"\x08\x01\x12.{1,5}\x0a",
        "a TensorFlow SavedModel, not MLIR; convert it with tf.mlir.experimental.convert_saved_model",
    ),
    (
        rb"\x08[\x01-\x20][\x12\x1a\x22\x28\x32\x3a\x42]",
        "an ONNX model, not MLIR; convert it first, such as with iree-import-onnx",
    ),
    (
        rb"\x0a[\x80-\xff]{0,4}.\x0a.{1,300}?\x12|\s*(?:#.*?\n\s*)?node:? \{",
        "a TensorFlow GraphDef, not MLIR; convert it with tf.mlir.experimental.convert_graph_def",
    ),
    (rb".*?\x1b\[[0-9;]*m", "text with terminal colour codes; save it without them"),
    (rb"HloModule ", "HLO text, not MLIR; print the StableHLO instead, such as with jax.jit(f).lower(...).as_text()"),
)


def foreign_kind(data: bytes) -> str | None:
    return next((kind for start, kind in _KINDS if re.match(start, data[:_HEAD], re.DOTALL)), None)


def holds_bytecode(data: bytes) -> bool:
    """MLIR bytecode, or a serialised `jax.export.Exported`, which is a flatbuffer around some."""
    return data.startswith(BYTECODE) or (b"\0" in data[:8] and BYTECODE in data)
