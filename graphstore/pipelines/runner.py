"""Runs a pipeline on tables."""

import time
from collections.abc import Sequence
from contextlib import closing

from graphstore.engine.graph import Graph
from graphstore.errors import Error
from graphstore.ir.arrays import Ints
from graphstore.ir.tables import Tables
from graphstore.passes.context import Context
from graphstore.pipelines.parsing import ANY, Stage
from graphstore.progress import stage
from graphstore.reports import PassReport
from graphstore.verify import verify


def run_pipeline(tables: Tables, stages: Sequence[Stage]) -> tuple[Tables, list[PassReport]]:
    """The result, verified after each pass that changed it, and what each pass did."""
    reports = []
    graph = Graph(tables)
    try:
        for path, transform in stages:
            started, ops_before = time.perf_counter(), len(tables.ops)
            with stage(transform.title):
                context = Context(graph, _anchors(tables, path))
                if len(context.anchors) and (not transform.triggers or context.has(*transform.triggers)):
                    with closing(context):
                        transform.run(context)
                if context.changes:
                    graph.close()
                    if context.tables is not tables:
                        tables.forget()
                    tables = _checked(context, transform.title)
                    graph.follow(tables)
            seconds = time.perf_counter() - started
            reports.append(
                PassReport(
                    transform.title, ops_before, len(tables.ops), dict(context.changes), seconds, tuple(context.matches)
                )
            )
    finally:
        graph.close()
    return tables, reports


def _anchors(tables: Tables, path: Sequence[str]) -> Ints:
    ops = tables.layout.roots
    for name in path:
        ops = tables.block_ops.of(tables.region_blocks.of(tables.op_regions.of(ops)))
        ops = ops[tables.op_regions.counts[ops] > 0 if name == ANY else tables.named(name)[ops]]
    return ops


def _checked(context: Context, name: str) -> Tables:
    try:
        tables = context.finish()
        with stage("verifying"):
            verify(tables)
    except Error as error:
        raise Error(f"after {name}, {error.message}", error.place) from None
    return tables
