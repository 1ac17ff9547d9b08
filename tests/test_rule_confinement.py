"""Which rules may be given programs in groups."""

import pytest
from support import EXAMPLE, ROOT

import graphstore
from graphstore.batch.job import Job
from graphstore.passes import Cypher
from graphstore.rules.confinement import is_confined
from graphstore.rules.rule import Rule
from graphstore.sources import Source

FILES = [*(ROOT / "examples" / "rules").iterdir(), *(ROOT / "queries" / "optimize").glob("fuse-*")]
ERASE = "RETURN a.id AS erase"


@pytest.mark.parametrize(
    "text",
    [
        *(pytest.param(path.read_text(), id=path.stem) for path in sorted(FILES)),
        f"MATCH (a:Op), (b:Op)-[:FEEDS*1..3]->(c:Op), (c)<-[:FEEDS]-(a) WHERE a.pre < b.pre {ERASE}",
        f"MATCH (a:Op) WHERE NOT (a)-[:FEEDS]->(:Op) {ERASE}",
        f"MATCH (a:Op) OPTIONAL MATCH (a)-[:FEEDS]->(b:Op) WITH a, count(b) AS n WHERE n = 0 {ERASE}",
        f"MATCH (a:Op) WHERE EXISTS {{ MATCH (a)-[:FEEDS]->(b:Op) WHERE EXISTS {{ MATCH (b)-[:FEEDS]->(:Op) }} }} {ERASE}",
        "MATCH (a:Op)-[:FEEDS]->(b:Op) RETURN a.id AS set_attr, 'users' AS attr, count(b) AS value",
    ],
)
def test_a_connected_rule_is_confined(text):
    assert is_confined(Rule.of(Cypher(text)))


@pytest.mark.parametrize(
    "text",
    [
        f"MATCH (a:Op), (b:Op) WHERE a.name = b.name AND a.id > b.id {ERASE}",
        f"MATCH (a:Op) WHERE EXISTS {{ MATCH (:Op {{name: 'x.y'}}) }} {ERASE}",
        f"MATCH (a:Op) WHERE EXISTS {{ MATCH (a)-[:FEEDS]->(b:Op) }} AND EXISTS {{ MATCH (b:Op)-[:FEEDS]->(:Op) }} {ERASE}",
        f"MATCH (a:Op) WITH a.name AS name MATCH (a:Op) WHERE a.name = name {ERASE}",
        f"MATCH (a:Op) WITH count(a) AS n MATCH (a:Op) WHERE a.line = n {ERASE}",
        f"MATCH (a:Op) {ERASE} LIMIT 1",
        f"MATCH (a:Op) {ERASE} UNION MATCH (a:Op) {ERASE}",
        "MATCH (a:Op) RETURN max(a.id) AS erase",
        f"MATCH (a:Op {{id: 7}}) {ERASE}",
        f"MATCH (a:Op) WHERE a.parent = 0 {ERASE}",
        f"MATCH (a:Op)-[:FEEDS]->(b:Op) WHERE a.id = b.id * 2 {ERASE}",
        f"MATCH (a:Op) WHERE offset(id(a)) = 3 {ERASE}",
        "MATCH (a:Op) RETURN CASE WHEN a.id > 9 THEN a.id END AS erase",
        "MATCH (a:Op) RETURN a.id AS set_attr, 'n' AS attr, a.id AS value",
        f"MATCH (a:Op {{program: 'model'}}) {ERASE}",
        f"MATCH (:Program {{name: 'model'}})-[:HAS_ROOT]->(a:Op) {ERASE}",
        "MATCH (a:Op) RETURN a.id AS set_attr, 'n' AS attr, string(a) AS text",
    ],
)
def test_a_rule_that_could_see_other_programs_or_their_names_is_not(text):
    assert not is_confined(Rule.of(Cypher(text)))


@pytest.mark.parametrize("rule", ["examples/rules/forward-identity", "queries/optimize/fuse-batchnorm-relu"])
def test_files_in_a_group_come_out_as_each_does_alone(rule):
    rule = ROOT / f"{rule}.cypher"
    texts = [EXAMPLE.read_text(), "module {\n}\n", EXAMPLE.read_text().replace("SAME", "VALID")]
    stores = [graphstore.parse(text) for text in texts]
    assert [store.transform(rule)[0].changed for store in stores] == [True, False, True]
    outcomes = Job((str(rule),)).run([Source.of_text("main", text) for text in texts])
    assert [outcome.decode() for outcome in outcomes] == [store.to_mlir() for store in stores]
