"""A scene with a node for each op."""

import re
from typing import Any

import numpy as np
import polars as pl

from graphstore.analytics.roles import GRAPH, ISLAND, MODULE
from graphstore.display.dot import Cluster, Diagram, Link, Node
from graphstore.display.palette import ARGUMENT, colours
from graphstore.display.scene import Ask, Scene, described
from graphstore.errors import counted
from graphstore.ir.arrays import NONE, ints

_OF_OPS = "UNWIND $ids AS wanted MATCH (o:Op) WHERE o.id = wanted WITH o "
_RESULTS = _OF_OPS + "MATCH (o)-[:DEFINES]->(v:Value {index: 0}) RETURN o.id, v.type"
_CALLEES = _OF_OPS + "MATCH (o)-[:REFERS_TO]->(f:Op) WHERE o.name ENDS WITH 'call' RETURN o.id, f.func"
_BRANCHES = _OF_OPS + "MATCH (o)-[:BRANCHES_TO]->(:Block)-[:CONTAINS]->(next:Op {position: 0}) RETURN o.id, next.id"
_ARGUMENTS = f"""{_OF_OPS} MATCH (o)-[:USES]->(v:Value)<-[:HAS_ARG]-(:Block)<-[:HAS_BLOCK]-(r:Region)
RETURN v.id AS id, v.name AS name, v.index AS index, v.type AS type, r.op AS owner, o.id AS user ORDER BY id, o.pre"""
_OPS = ("o.id", "next.id", "owner", "user")
DEEPEST_CLUSTER = 8

Row = dict[str, Any]


def detailed(ask: Ask, scene: Scene, cluster: str, most: int) -> Diagram:
    """With the arguments that the ops use, if there is room."""
    ops = {op["id"]: op for op in scene.ops.iter_rows(named=True)}
    numbering = scene.reader.numbering

    def about_ops(query: str) -> pl.DataFrame:
        found = ask(query, {"ids": numbering.ids(scene.ops["id"]).to_list()})
        return found.with_columns(**{name: numbering.rows(ints(found, name)) for name in _OPS if name in found})

    uses = about_ops(_ARGUMENTS)
    types, callees = (dict(about_ops(query).iter_rows()) for query in (_RESULTS, _CALLEES))

    nodes = []
    for id, op in ops.items():
        title = f"{op['name']} @{callees[id]}" if id in callees else op["name"]
        note = " · ".join(filter(None, [_short(types.get(id, "")), f"line {op['line']}"]))
        tip = ", ".join(filter(None, [f"{op['program']}:{op['line']}", op["scope"], types.get(id)]))
        clusters = _clusters(scene, op, cluster)
        nodes.append(Node(f"op{id}", "op", title, note, tip, colours(op["name"]), clusters, op["marked"]))
    links = {Link(f"op{source}", f"op{target}", kind) for source, target, kind in scene.edges.iter_rows()}
    links |= {Link(f"op{op}", f"op{to}", "control") for op, to in about_ops(_BRANCHES).iter_rows() if to in ops}

    arguments = uses.unique("id", keep="first", maintain_order=True)
    if len(nodes) + len(arguments) > most:
        return Diagram(nodes, sorted(links), f"{counted(len(arguments), 'argument')} left out")
    for id, name, index, type, owner, user in arguments.iter_rows():
        # An argument has no scope of its own, and reads best beside its first user.
        beside = described(scene.reader, np.array([owner])).row(0, named=True) if cluster == "region" else ops[user]
        clusters = _clusters(scene, beside, cluster)
        nodes.append(Node(f"arg{id}", "argument", name or f"argument {index}", _short(type), type, ARGUMENT, clusters))
    links |= {Link(f"arg{id}", f"op{user}", "data") for id, user in uses.select("id", "user").iter_rows()}
    return Diagram(nodes, sorted(links))


def _short(type: str) -> str:
    return "" if type == "!tf_executor.control" else re.sub(r"^tensor<(.*)>$", r"\1", type)


def in_function(program: str, func: str) -> tuple[Cluster, ...]:
    return (Cluster(program), Cluster(f"@{func}")) if func else (Cluster(program),)


def _clusters(scene: Scene, op: Row, by: str) -> tuple[Cluster, ...]:
    if by == "none":
        return ()
    # The last part of a scope is the op's own name.
    inner = list(map(Cluster, op["scope"].split("/")[:-1])) if by == "scope" else _regions(scene, op["id"])
    return (*in_function(op["program"], op["func"]), *inner[:DEEPEST_CLUSTER])


def _regions(scene: Scene, op: int) -> list[Cluster]:
    """An op that has regions lies in their cluster itself. An island of one op gets none."""
    ops, around = scene.reader.ops, []
    while op != NONE:
        name = ops.names[ops.name[op]]
        if ops.last[op] > op + (2 if name == ISLAND else 0) and name not in (MODULE, GRAPH) and not ops.is_function[op]:
            around.append(Cluster(name, op))
        op = ops.parent[op]
    return around[::-1]
