"""A script that does with jaxlib's MLIR what `mlir-opt --mlir-print-op-generic --mlir-print-debuginfo` does.

It has a process of its own, so that a crash in MLIR is only a failed conversion.
"""

import sys
from importlib import import_module
from typing import Any

_BYTECODE = b"ML\xefR"


def _module(data: bytes) -> Any:
    ir, stablehlo = import_module("jaxlib.mlir.ir"), import_module("jaxlib.mlir.dialects.stablehlo")
    context = ir.Context()
    context.allow_unregistered_dialects = True
    registry = ir.DialectRegistry()
    import_module("jaxlib.mlir._mlir_libs._jax_mlir_ext").register_dialects(registry)
    context.append_dialect_registry(registry)
    for dialect in ("chlo", "sdy", "stablehlo"):
        import_module(f"jaxlib.mlir.dialects.{dialect}").register_dialect(context)
    import_module("jaxlib.mlir.dialects.mhlo").register_mhlo_dialect(context)
    context.load_all_available_dialects()

    if (start := data.find(_BYTECODE)) > 0:
        # In a flatbuffer, a vector of bytes follows its length.
        data = data[start : start + int.from_bytes(data[start - 4 : start], "little")]
    if start >= 0 and b"StableHLO_v" in data[:32]:
        return stablehlo.deserialize_portable_artifact(context, data)
    return ir.Module.parse(data, context)


if __name__ == "__main__":
    try:
        module = _module(sys.stdin.buffer.read())
    except Exception as error:
        # Its first line says only that parsing failed.
        sys.exit(str(error).partition("\n")[2] or f"error: {error}")
    sys.stdout.buffer.write(module.operation.get_asm(binary=True, print_generic_op_form=True, enable_debug_info=True))
