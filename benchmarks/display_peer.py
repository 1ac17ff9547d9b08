"""A query, an export, a drawing and a report with jaxlib's MLIR bindings: `display_peer.py JOB FILE [OUTPUT]`.

Like `analytics_peer.py`, they cover what the benchmark's models have. Each does less than graphstore's: the export has
six tables and no effects, and the report has no curves.
"""

import csv
import gc
import heapq
import json
import os
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from analytics_peer import WRAPPERS, critical_path, described, functions, memory, parse, size_of, stats
from jaxlib.mlir import ir

_PLUMBING = (*WRAPPERS, "tf_executor.yield")


def each_op(holder: Any, action: Callable[[Any], object]) -> None:
    def visit(op: Any) -> Any:
        action(op)
        return ir.WalkResult.ADVANCE

    holder.operation.walk(visit)


def producers(op: Any) -> Iterator[tuple[int, Any]]:
    for index, value in enumerate(op.operands):
        if isinstance(value, ir.OpResult):
            owner = value.owner.operation
            yield index, owner.regions[0].blocks[0].operations[0].operation if owner.name == WRAPPERS[1] else owner


def largest_tensors(module: Any) -> None:
    found: list[tuple[float, Any, Any]] = []

    def collect(op: Any) -> None:
        if op.name not in _PLUMBING:
            found.extend((size, type, op) for type in op.results.types if (size := size_of(type)[1]) > 0)

    each_op(module, collect)
    largest = heapq.nlargest(20, found, key=lambda row: row[0])
    csv.writer(sys.stdout).writerows((*described(op), type, size) for size, type, op in largest)


def export(module: Any, folder: str) -> None:
    import polars as pl

    ops: dict[Any, int] = defaultdict(lambda: len(ops))
    values: dict[Any, int] = defaultdict(lambda: len(values))
    attributes: dict[tuple[str, Any], int] = defaultdict(lambda: len(attributes))
    rows: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
    text_of = cache(str)

    def collect(op: Any) -> None:
        id, given = ops[op], op.attributes
        rows["Op"].append((id, *described(op), symbol, ops[op.parent]))
        for index, value in enumerate(op.results):
            type = value.type
            rows["Value"].append((values[value], id, index, text_of(type), float(size_of(type)[1])))
        rows["USES"] += [(id, values[value], index) for index, value in enumerate(op.operands)]
        rows["HAS_ATTR"] += [(id, attributes[name, given[name]]) for name in given]
        if op.name not in _PLUMBING:
            rows["FEEDS"] += [(ops[producer], id, index) for index, producer in producers(op)]

    for symbol, function in functions(module).items():  # noqa: B007 - `collect` reads it
        each_op(function, collect)
    rows["Attr"] = [(id, name, str(value)) for (name, value), id in attributes.items()]
    Path(folder).mkdir(exist_ok=True)
    for label, table in rows.items():
        pl.DataFrame(table, orient="row").write_parquet(Path(folder, f"{label}.parquet"))


def draw(module: Any, output: str) -> None:
    """Folded by op name."""
    nodes: Counter[str] = Counter()
    edges: Counter[tuple[str, str]] = Counter()

    def collect(op: Any) -> None:
        if (name := op.name) not in _PLUMBING:
            nodes[name] += 1
            edges.update((producer.name, name) for _, producer in producers(op))

    each_op(module, collect)
    lines = [f'"{name}" [label="{name}\\n{count} ops"]' for name, count in nodes.items()]
    lines += [f'"{source}" -> "{target}" [tooltip={count}]' for (source, target), count in edges.items()]
    subprocess.run(["dot", "-Tsvg", "-o", output], input="\n".join(["digraph {", *lines, "}"]).encode(), check=True)


def report(module: Any, output: str) -> None:
    from plotly.offline import get_plotlyjs

    figures = json.dumps([list(analysis(module)) for analysis in (stats, memory, critical_path)], default=str)
    Path(output).write_text(f"<script>{get_plotlyjs()}</script><script>const figures = {figures}</script>", "utf-8")


JOBS: dict[str, Callable[..., None]] = {"query": largest_tensors, "export": export, "draw": draw, "report": report}

if __name__ == "__main__":
    gc.disable()
    job, path, *arguments = sys.argv[1:]
    JOBS[job](module := parse(path), *arguments)
    sys.stdout.flush()
    os._exit(0)
