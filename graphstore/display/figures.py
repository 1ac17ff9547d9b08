"""What a report shows, cut down to what a page can hold, in JSON's own types."""

from typing import Any

import polars as pl

from graphstore.analytics import memory, paths, stats
from graphstore.analytics.execution import Execution
from graphstore.analytics.reading import Reader
from graphstore.display.palette import FAMILIES, family

Figures = dict[str, Any]

_SOME_SCOPE = "MATCH (o:Op) WHERE o.scope <> '' RETURN o.id LIMIT 1"
_MEASURES = {"count": "count", "flops": "known_flops", "bytes": "known_bytes"}
_PLACE = ("name", "line", "scope")
_DEEPEST_SCOPE = 8
_MOST_NAMES = 20
_MOST_SCOPES = 1000
_MOST_RUNS = 20
_MOST_POINTS = 1500
_MOST_ROWS = 200


def figures(reader: Reader) -> Figures:
    run = Execution(reader, None, None)
    of_ops, has_scopes = stats.op_costs(reader, run.calls), not reader.fetch(_SOME_SCOPE).is_empty()
    by_name = stats.costs(reader, "name", None, of_ops)
    by, depth = ("scope", _DEEPEST_SCOPE) if has_scopes else ("func", None)
    totals = by_name.select(pl.col(*_MEASURES.values(), "unsized", "uncosted").cast(pl.Float64).sum())
    return {
        "programs": reader.programs.to_list(),
        "totals": totals.row(0, named=True) | {"functions": int(reader.ops.is_function.sum())},
        "colours": {name: colours.line for name, (_, colours) in FAMILIES.items()},
        "names": _names(by_name),
        "treeBy": "scope" if has_scopes else "function",
        "tree": _tree(stats.costs(reader, by, depth, of_ops), nested=has_scopes),
        **_runs(run),
    }


def _names(costs: pl.DataFrame) -> list[Figures]:
    """Those that lead by some measure."""
    costs = costs.select("name", "unsized", "uncosted", **_MEASURES)
    leading = costs.filter(pl.any_horizontal(pl.col(*_MEASURES).rank("ordinal", descending=True) <= _MOST_NAMES))
    return [row | {"family": family(row["name"])} for row in leading.iter_rows(named=True)]


def _tree(costs: pl.DataFrame, *, nested: bool) -> list[Figures]:
    """The largest scopes, parents first, each with its totals and the `id` of its `parent`."""
    name = pl.col("name").fill_null("(none)")
    leaves = costs.select(parts=name.str.split("/") if nested else pl.concat_list(name), **_MEASURES)
    parts, measures = pl.col("parts"), pl.col(*_MEASURES).cast(pl.Float64)
    # With a slash in front, no id is that of the root, even if a scope's first part is empty.
    levels = (
        leaves.filter(parts.list.len() >= depth)
        .group_by(id="/" + parts.list.head(depth).list.join("/"))
        .agg(measures.sum(), label=parts.list.get(depth - 1).first(), depth=pl.lit(depth))
        for depth in range(1, _DEEPEST_SCOPE + 1)
    )
    # A scope's share is no less than its children's, so the cut keeps every parent.
    share = pl.max_horizontal(pl.col(measure) / max(leaves[measure].cast(pl.Float64).sum(), 1) for measure in _MEASURES)
    largest = pl.concat(levels).sort(-share, "depth", "id").head(_MOST_SCOPES).sort("depth", "id")
    parent = pl.col("id").str.strip_suffix("/" + pl.col("label"))
    return largest.with_columns(parent=parent).drop("depth").to_dicts()


def _runs(run: Execution) -> Figures:
    """The memory and the critical path of the entry functions that run the most ops."""
    curves, peaks, chains = (
        frame.with_columns(pl.col("entry").fill_null("")).partition_by("program", "entry", as_dict=True)
        for frame in (memory.curve(run, False), memory.at_peak(run, False), paths.critical_path(run, "flops"))
    )
    longest = sorted(curves, key=lambda key: -len(curves[key]))[:_MOST_RUNS]
    runs = [
        {"program": key[0], "entry": key[1], "memory": _memory(curves[key], peaks.get(key)), "path": _path(chains[key])}
        for key in longest
    ]
    return {"runs": runs, "runCount": len(curves)}


def _memory(curve: pl.DataFrame, live: pl.DataFrame | None) -> Figures:
    largest = (
        []
        if live is None
        else live.drop_nulls("bytes").select("value", "type", "bytes", *_PLACE).head(_MOST_ROWS).to_dicts()
    )
    return {
        "steps": len(curve),
        "unsized": curve["unsized"].max(),
        "curve": _thinned(curve, "known_bytes"),
        "live": largest,
    }


def _path(chain: pl.DataFrame) -> Figures:
    costliest = chain.sort(pl.col("flops").fill_null(0), descending=True, maintain_order=True).head(_MOST_ROWS)
    return {
        "steps": len(chain),
        "uncosted": chain["uncosted"].max(),
        "curve": _thinned(chain, "known_flops"),
        "costliest": costliest.select("step", "flops", *_PLACE).to_dicts(),
    }


def _thinned(steps: pl.DataFrame, column: str) -> Figures:
    """The highest point of each stretch of steps, so that the peak is among them."""
    stretch = pl.int_range(pl.len(), dtype=pl.Int64) * _MOST_POINTS // pl.len()
    points = steps.select("step", *_PLACE, amount=column, stretch=stretch)
    highest = points.filter(pl.col("amount") == pl.col("amount").max().over("stretch"))
    return highest.unique("stretch", keep="first", maintain_order=True).drop("stretch").to_dict(as_series=False)
