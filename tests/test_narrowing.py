"""A pass's query gives the same rows on the part of the graph that it can see."""

import pytest

from graphstore.cypher.reach import Reach, reach_of
from graphstore.passes import Cypher


@pytest.mark.parametrize(
    ("text", "reach"),
    [
        ("MATCH (o:Op {name: 'a.b'})-[:USES]->(v:Value) RETURN v.id", Reach({"a.b"})),
        ("MATCH (o:Op) WHERE o.line > 1 AND o.name IN ['a.b', 'a.c'] RETURN o.id", Reach({"a.b", "a.c"})),
        ("MATCH (o:Op) WHERE o.name IN $names RETURN o.id", Reach({"x.y"})),
        ("UNWIND CAST($names AS STRING[]) AS n MATCH (o:Op) WHERE o.name = n RETURN o.id", Reach({"x.y"})),
        ("MATCH (o:Op) WHERE o.name STARTS WITH 'a.' RETURN o.id", Reach(prefixes={"a."})),
        ("MATCH (:Attr {name: 'k'})<-[:HAS_ATTR]-(o:Op) RETURN o.id", Reach(attributes={"k"})),
        ("MATCH (o:Op)-[:REFERS_TO]->(:Op {name: 'a.f'}) RETURN o.id", Reach({"a.f"}, references=True)),
        ("MATCH (o:Op {name: 'a.b'}), (v:Value) RETURN v.id", Reach({"a.b"}, only_their_parts=False)),
        ("MATCH (o:Op) WHERE o.name = 'a.b' OR o.line = 1 RETURN o.id", None),
        ("MATCH (o:Op) WHERE NOT o.name = 'a.b' RETURN o.id", None),
        ("MATCH (o:Op) WHERE o.name = 'a.' + 'b' RETURN o.id", None),
        ("MATCH (o:Op) OPTIONAL MATCH (o)-[:HAS_ATTR]->(:Attr {name: 'k'}) WHERE o.name = 'a.b' RETURN o.id", None),
        ("MATCH (o:Op {name: 'a.b'})-[:FEEDS]->(user) RETURN user.id", None),
        ("MATCH (o:Op {name: 'a.b'})-[:FEEDS*1..3]->(:Op {name: 'a.c'}) RETURN o.id", None),
        ("MATCH (o:Op {name: 'a.b'}) WHERE EXISTS { MATCH (o)-[:FEEDS]->(:Op) } RETURN o.id", None),
    ],
)
def test_the_reach_of_a_query(text, reach):
    assert reach_of(Cypher(text), {"names": ["x.y"]}) == reach
