"""What each op costs each time that it runs."""

import numpy as np

from graphstore.analytics import formulas, roles
from graphstore.analytics.calls import Calls
from graphstore.analytics.hashes import mixed, of_texts, summed
from graphstore.analytics.reading import Reader
from graphstore.analytics.skeleton import Amounts, Ops, owners, times
from graphstore.ir.arrays import (
    Groups,
    Ints,
    arange,
    ints,
    lookup,
    offsets,
    rank_in_run,
    where,
)


def own_flops(reader: Reader, calls: Calls) -> Amounts:
    """By op, without what it holds or calls; but a reduction has the cost of its region."""
    ops, values = reader.ops, reader.values
    # Arithmetic on indices only finds addresses.
    elements = np.array([0 if shape.dtype == "index" else shape.elements for shape in values.shapes], dtype=float)
    first_result = values.lists.nth(2 * arange(len(ops)) + 1, 0)
    sizes = np.append(elements, np.nan)[lookup(values.type, first_result)]
    flops = times(np.array(list(map(formulas.flops_per_element, ops.names)))[ops.name], sizes)
    flops[
        ops.named(*roles.WRAPPERS)
        | ops.is_seen_through
        | ops.is_terminator
        | ((calls.by_site.counts > 0) & ~ops.is_in_reducer)
    ] = 0

    if names := [name for name in ops.names if formulas.usual_name(name) in formulas.FORMULAS]:
        worked = where(ops.named(*names))
        flops[worked] = _by_formula(reader, names, worked)
    if len(reducers := where(ops.named(*formulas.PER_REGION_RUN))):
        flops[reducers] = times(flops[reducers], _nested_sums(ops, flops, reducers))
    return np.where(ops.is_in_reducer, 0, flops)


def _by_formula(reader: Reader, names: list[str], worked: Ints) -> Amounts:
    """Each formula runs once for each distinct name, types and attributes."""
    ops, values = reader.ops, reader.values
    operands, results = reader.operands(*names).only(worked), values.results(worked)
    found = reader.attributes(names, *formulas.ATTRIBUTES).sort("op", "name")
    attributes = Groups.by_row(np.searchsorted(worked, ints(found, "op")), len(worked))
    settings = found.select("name", "value")
    parts = [
        summed(owner := owners(lists), mixed(rank_in_run(owner), items[lists.rows]), len(worked))
        for lists, items in (
            (operands, values.type),
            (results, values.type),
            (attributes, of_texts(found["name"] + found["value"])),
        )
    ]
    _, examples, kinds = np.unique(mixed(ops.name[worked], *parts), return_index=True, return_inverse=True)

    def flops(row: int) -> float:
        inputs, outputs = (
            [values.shapes[values.type[value]].shape for value in lists[row] if not values.is_token[value]]
            for lists in (operands, results)
        )
        given = dict(settings.slice(attributes.starts[row], attributes.counts[row]).iter_rows())
        return formulas.evaluated(ops.names[ops.name[worked[row]]], formulas.Signature(inputs, outputs, given))

    return np.array(list(map(flops, examples.tolist())), dtype=float)[kinds]


def _nested_sums(ops: Ops, flops: Amounts, holders: Ints) -> Amounts:
    small = np.where(ops.is_in_reducer, flops, 0)
    known, unknown = np.append(0, np.cumsum(np.nan_to_num(small))), offsets(np.isnan(small).view(np.int8))
    start, end = holders + 1, ops.last[holders] + 1
    return np.where(unknown[end] > unknown[start], np.nan, known[end] - known[start])
