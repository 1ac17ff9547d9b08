"""What a replicate gives each of its replicas: operands and devices."""

import numpy as np
import polars as pl

from graphstore.derived.devices import parse_device
from graphstore.ir.arrays import ints
from graphstore.ir.tables import Tables
from graphstore.syntax import canonical


def replica_inputs(tables: Tables, branches: pl.DataFrame) -> pl.DataFrame:
    """What each argument (`value`) is replaced `by` in a `branch` of an `op` of so many `replicas`.

    `copy` is the branch's row.
    """
    bodies = tables.entry_block(ints(branches, "op"))
    counts, values = tables.block_arguments.counts[bodies], tables.block_arguments.of(bodies)
    copy = np.arange(len(counts)).repeat(counts)
    op, branch, replicas = (ints(branches, column)[copy] for column in ("op", "branch", "replicas"))
    index = ints(tables.values, "index")[values]
    # Each replicated argument has an operand for every replica. Packed ones follow, with one operand each.
    replicated = (tables.op_uses.counts[op] - counts[copy]) // np.maximum(replicas - 1, 1)
    operand = np.where(index < replicated, index * replicas + branch, index + replicated * (replicas - 1))
    return pl.DataFrame({"copy": copy, "value": values, "by": tables.operand(op, operand)})


def aliased_devices(attributes: pl.Series) -> pl.DataFrame:
    """For each of replicates' `devices` attributes: the `device` and `ordinal` of each `alias` in each `branch`."""
    rows = []
    for text in attributes.drop_nulls().unique():
        for alias, listed in canonical.entries(text).items():
            for branch, literal in enumerate(canonical.elements(listed)):
                device = parse_device(canonical.unquote(literal))
                ordinal = None if device is None or device.id is None else str(device.id)
                rows.append((text, canonical.unquote(canonical.symbol_name(f"@{alias}")), branch, literal, ordinal))
    schema = {"devices": pl.String, "alias": pl.String, "branch": pl.Int64, "device": pl.String, "ordinal": pl.String}
    return pl.DataFrame(rows, schema, orient="row")
