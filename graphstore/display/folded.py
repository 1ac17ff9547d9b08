"""A scene that is too large to draw op by op, with a node for each group of ops."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from graphstore.display.detailed import DEEPEST_CLUSTER, in_function
from graphstore.display.dot import Cluster, Diagram, Link, Node
from graphstore.display.palette import GROUP, colours
from graphstore.display.scene import Scene
from graphstore.errors import counted

_KEYS = ("program", "func", "folder", "name")
EDGES_PER_NODE = 4


def folded(scene: Scene, cluster: str, most: int, depth: int | None) -> Diagram:
    """As finely as `most` nodes allow, and to no more than `depth` levels of scope."""
    ops = scene.ops.with_columns(folder=pl.col("scope").str.extract(r"(?s)^(.*)/").fill_null(""))
    # Ops that are alike in all keys always fold together, and there are few such cells.
    cells = ops.group_by(_KEYS).agg("id", ops=pl.len(), first=pl.min("id"), marked=pl.col("marked").any())
    for how, keys in _foldings(cells, depth):  # noqa: B007 - the last one tried is used
        keyed = cells.with_columns(**keys)
        if keyed.select(_KEYS).n_unique() <= most:
            break
    every = keyed.group_by(_KEYS).agg(pl.col("id").explode(), pl.sum("ops"), pl.min("first"), pl.col("marked").any())
    groups = every.top_k(most, by=["ops", "first"], reverse=[False, True]).sort("first").with_row_index("group")
    edges = _between(groups, scene.edges)
    heaviest = edges.head(EDGES_PER_NODE * most)

    caption = f"{counted(len(ops), 'op')}, folded by {how}"
    if len(groups) < len(every):
        caption += f"; the largest {len(groups):,} of {len(every):,} groups"
    if len(heaviest) < len(edges):
        caption += f"; the heaviest {len(heaviest):,} of {len(edges):,} edges"
    nodes = [_node(group, cluster) for group in groups.iter_rows(named=True)]
    return Diagram(nodes, [Link(f"g{a}", f"g{b}", kind, count) for a, b, kind, count in heaviest.iter_rows()], caption)


def _foldings(cells: pl.DataFrame, depth: int | None) -> Iterator[tuple[str, dict[str, pl.Expr]]]:
    """From fine to coarse: what each is by, and the keys that it cuts short or blanks."""
    blank = pl.lit("")
    parts = pl.col("folder").str.split("/")
    levels = pl.when(pl.col("folder") == "").then(0).otherwise(parts.list.len())
    deepest = cells.select(levels.max()).item()
    for level in range(min(deepest + 1, depth or DEEPEST_CLUSTER), 0, -1) if deepest else ():
        # The ops that lie right in an open scope are folded by name.
        name = pl.when(levels < level).then("name").otherwise(blank)
        yield f"scope to depth {level}", {"folder": parts.list.head(level).list.join("/"), "name": name}
    yield "op name", {"folder": blank}
    yield "op name, across functions", {"folder": blank, "func": blank, "program": blank}


def _between(groups: pl.DataFrame, edges: pl.DataFrame) -> pl.DataFrame:
    members = groups.select("id", "group").explode("id")
    for end in ("source", "target"):
        edges = edges.join(members, left_on=end, right_on="id").drop(end).rename({"group": end})
    counts = edges.filter(pl.col("source") != pl.col("target")).group_by("source", "target", "kind").len()
    return counts.sort("len", "source", "target", "kind", descending=[True, False, False, False])


def _node(group: dict[str, Any], cluster: str) -> Node:
    name, folders = group["name"], group["folder"].split("/") if group["folder"] else []
    title = name or folders.pop()
    clusters = (*in_function(group["program"], group["func"]), *map(Cluster, folders if cluster == "scope" else []))
    return Node(
        f"g{group['group']}",
        "group" if group["ops"] > 1 else "op",
        title if name or cluster == "scope" else group["folder"],
        counted(group["ops"], "op"),
        "/".join(filter(None, [group["folder"], name])),
        colours(name) if name else GROUP,
        () if cluster == "none" else clusters,
        group["marked"],
    )
