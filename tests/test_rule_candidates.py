"""A rule's query gives the same rows on the ops and values that its patterns can bind as on the whole graph."""

from contextlib import closing

import pytest
from support import EXAMPLE, tables_of

from graphstore.engine.graph import Graph
from graphstore.passes import Cypher
from graphstore.rules.candidates import candidates

RELU = "(o:Op {name: 'tf.Relu'})"


@pytest.fixture(scope="module")
def tables():
    return tables_of(EXAMPLE.read_text())


def rows(tables, query, parameters, part):
    with closing(Graph(tables, part, through_islands=True)) as graph:
        return sorted(map(repr, graph.query(query, parameters).rows()))


@pytest.mark.parametrize(
    "text",
    [
        f"MATCH {RELU}-[:USES]->(v)<-[:DEFINES]-(p) RETURN o.id, v.type, p.name",
        f"MATCH {RELU}<-[:FEEDS]-(p:Op)-[:HAS_ATTR]->(a:Attr) RETURN o.id, a.name, a.value",
        f"MATCH {RELU}-[:USES]->(v:Value {{index: 0}}) RETURN o.id, COUNT {{ MATCH (v)<-[:USES]-(:Op) }} AS n",
        f"MATCH {RELU} WHERE NOT EXISTS {{ MATCH (o)-[:FEEDS]->(u:Op) WHERE u.name = 'x.none' }} RETURN o.id",
        f"MATCH {RELU} WHERE (o)<-[:FEEDS]-(:Op)<-[:FEEDS]-(:Op) RETURN o.id",
        f"MATCH {RELU} OPTIONAL MATCH (o)-[:FEEDS]->(u:Op) WHERE o.name = 'x.none' RETURN o.id, u.id",
        f"MATCH {RELU} OPTIONAL MATCH (o)<-[:FEEDS]-(p:Op)-[:FEEDS]->(u:Op) RETURN o.id, p.id, u.id",
        f"MATCH {RELU} WITH count(o) AS n MATCH (o:Op {{name: 'tf.Conv2D'}}) RETURN o.id, n",
        f"MATCH {RELU} WITH o AS relu MATCH (relu)<-[:FEEDS]-(o:Op) RETURN o.id",
        f"MATCH {RELU} RETURN o.id AS op UNION MATCH (o:Op {{name: 'tf.Conv2D'}}) RETURN o.id AS op",
        f"MATCH {RELU}, (other:Op {{name: 'tf.Conv2D'}}) RETURN o.id, other.id",
        "MATCH (o:Op {dialect: 'tf', name: $name})-[:DEFINES]->(r:Value) RETURN r.name, o.device, o.func",
        "MATCH (o:Op)<-[:FEEDS]-(p:Op) WHERE o.line > 0 AND o.name IN [$name, 'tf.Conv2D'] RETURN o.id, p.id",
        "MATCH (o:Op)-[:HAS_ATTR]->(a:Attr {name: 'strides'}) RETURN o.id, a.ints",
    ],
)
def test_a_part_gives_the_same_rows(tables, text):
    query, parameters = Cypher(text), {"name": "tf.Relu"} if "$name" in text else {}
    part = candidates(tables, query, parameters, through_islands=True)
    assert part.ops.sum() < len(tables.ops) / 2
    assert rows(tables, query, parameters, part) == rows(tables, query, parameters, None) != []


@pytest.mark.parametrize(
    "condition", ["o.name = 'tf.Relu' OR o.line > 0", "NOT o.name = 'tf.Relu'", "o.name = 'tf.' + 'Relu'"]
)
def test_other_conditions_leave_out_no_op(tables, condition):
    assert candidates(tables, Cypher(f"MATCH (o:Op) WHERE {condition} RETURN o.id"), {}, True).ops.all()


@pytest.mark.parametrize(
    "rest",
    [
        "-[:FEEDS]-(:Op)",
        "-[:FEEDS*1..2]->(:Op)",
        "-[:FEEDS|CONTROLS]->(:Op)",
        "-->(:Op)",
        "<-[:CONTAINS]-(:Block)",
        ", (n)",
        ", (a:Attr)",
    ],
)
def test_other_patterns_take_the_whole_graph(tables, rest):
    assert candidates(tables, Cypher(f"MATCH {RELU}{rest} RETURN o.id"), {}, True) is None
