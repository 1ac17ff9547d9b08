"""Op counts with result bytes and FLOPs."""

import numpy as np
import polars as pl

from graphstore.analytics import roles
from graphstore.analytics.calls import Calls
from graphstore.analytics.counts import GROUPINGS, keyed_ops
from graphstore.analytics.flops import own_flops
from graphstore.analytics.frames import whole
from graphstore.analytics.reading import Reader
from graphstore.analytics.runs import runs
from graphstore.analytics.skeleton import Amounts, times
from graphstore.ir.arrays import Ints, arange, distinct, full, ints, inverse, lookup, where


def op_costs(reader: Reader, calls: Calls) -> tuple[Amounts, Amounts]:
    """By op: the bytes of its results, and its FLOPs in one run of each entry."""
    ops, values = reader.ops, reader.values
    each_time = own_flops(reader, calls)
    # A wrapper's results are those of the ops in it.
    is_own = values.is_result & ~(ops.named(*roles.WRAPPERS) | ops.is_in_reducer)[values.op]
    sizes = np.bincount(values.op[is_own], values.bytes[is_own], len(ops)).astype(float)
    return sizes, times(each_time, runs(reader, calls, each_time))


def costs(reader: Reader, by: str, depth: int | None, of_ops: tuple[Amounts, Amounts] | None = None) -> pl.DataFrame:
    keyed = keyed_ops(by, depth)
    sizes, flops = of_ops or op_costs(reader, Calls(reader))
    group, names = _groups(reader, GROUPINGS[by], keyed)
    count = np.bincount(group, minlength=len(names))
    known = {
        name: np.bincount(group, np.nan_to_num(part), len(names)).astype(float)
        for name, part in (("bytes", sizes), ("flops", flops))
    }
    unsized, uncosted = (np.bincount(group[np.isnan(part)], minlength=len(names)) for part in (sizes, flops))
    present = where(count > 0)
    example = _costliest(group, np.nan_to_num(flops), len(names))[present]
    table = {
        "name": names.replace("", None),
        "count": count,
        "bytes": whole(np.where(unsized > 0, np.nan, known["bytes"])),
        "flops": whole(np.where(uncosted > 0, np.nan, known["flops"])),
        "known_bytes": whole(known["bytes"]),
        "known_flops": whole(known["flops"]),
        "unsized": unsized,
        "uncosted": uncosted,
    }
    place = {"program": reader.program_of(example), "line": reader.lines(example)}
    return (
        pl.DataFrame(table)[present]
        .with_columns(**place)
        .sort("count", "name", descending=[True, False], nulls_last=True)
    )


def _groups(reader: Reader, column: str, keyed: str) -> tuple[Ints, pl.Series]:
    """By op, its group; and each group's name."""
    ops, values = reader.ops, reader.values
    if column == "name":
        return ops.name, pl.Series(ops.names, dtype=pl.String)
    if column == "dtype":
        rows = lookup(values.type, values.lists.nth(2 * arange(len(ops)) + 1, 0))
        names = pl.Series([*(shape.dtype or "" for shape in values.shapes), ""])
    else:
        found = reader.fetch(f"{keyed} WHERE key <> '' RETURN o.id AS op, key")
        rows, names = inverse(ints(found, "op"), len(ops)), found["key"].extend_constant("", 1)
    group, names = distinct(names)
    return group[rows], names


def _costliest(group: Ints, flops: Amounts, count: int) -> Ints:
    """By group: the first of its ops with the most FLOPs."""
    most, first = np.zeros(count), full(count, len(group))
    np.maximum.at(most, group, flops)
    ties = where(flops == most[group]).astype(np.int32)
    np.minimum.at(first, group[ties], ties)
    return first
