"""The marks that say which TPU computation an op is in, and what compiles it."""

import numpy as np
import polars as pl

from graphstore.ir.arrays import Ints, ints
from graphstore.passes import Context

METADATA, CONSTANT = "tf.TPUReplicateMetadata", "tf.Const"
TARGET = "_xla_compile_device_type"

_COMPUTATION, _TARGET = pl.col("computation"), pl.col("target")
_IS_NAMED = _COMPUTATION.str.starts_with('"') & (_COMPUTATION != '""')
_UNNAMED = "needs the name of its computation, as the string _replication_info"


def check_metadata(ir: Context, metadata: pl.DataFrame) -> None:
    """Raises unless each `op` describes a computation of its own, and the marks of the ops in its `block` fit."""
    tables, described = ir.tables, _marks(ir, ints(metadata, "op"))
    tables.refuse(described.filter(~_IS_NAMED), _UNNAMED)
    repeated = described.filter(~pl.struct("block", "computation").is_first_distinct())
    tables.refuse(repeated, "describes the computation {computation} a second time")
    tables.refuse(metadata.filter(pl.col("replicas").is_null()), "needs the attribute num_replicas")

    beside = tables.block_ops.of(np.unique(ints(metadata, "block")))
    marked = _marks(ir, beside[~tables.named(METADATA, CONSTANT)[beside]])
    marked = marked.filter((_COMPUTATION != "") | _TARGET.str.starts_with('"'))
    tables.refuse(marked.filter(~_IS_NAMED), _UNNAMED)
    tables.refuse(
        marked.filter(~_TARGET.is_in(['""', '"CPU"', '"GPU"', '"TPU"'])),
        f'has a _replication_info, so needs an {TARGET}: "TPU", "GPU", "CPU" or ""',
    )
    targeted = marked.filter(_TARGET != '""').with_columns(other=_TARGET.first().over("block"))
    tables.refuse(
        targeted.filter(pl.col("other") != _TARGET), "is compiled for {target}, but an op before it for {other}"
    )


def _marks(ir: Context, ops: Ints) -> pl.DataFrame:
    tables = ir.tables
    marks = {"computation": "_replication_info", "target": TARGET}
    texts = {column: tables.attribute_of(ops, name, "") for column, name in marks.items()}
    return pl.DataFrame({"op": ops, "block": ints(tables.ops, "block")[ops], **texts})
