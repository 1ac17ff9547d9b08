"""What Kùzu would answer wrongly gets the right answer, or a refusal that shows what to write."""

import os
import signal
import subprocess
import sys
import time

import polars as pl
import pytest
from support import EXAMPLE, chain

import graphstore
from graphstore.cypher.tokens import Cypher
from graphstore.engine.graph import Graph
from graphstore.engine.needs import EVERYTHING, needs_of

ENDLESS = "MATCH (a:Op), (b:Op), (c:Op), (d:Op) WHERE a.id + b.id = c.id * d.id + 7 RETURN count(*)"


@pytest.fixture(scope="module")
def store():
    return graphstore.read(EXAMPLE)


def refusal(store, query, **options):
    with pytest.raises(graphstore.Error) as raised:
        store.query(query, **options)
    return raised.value


def test_an_unbounded_shortest_path_goes_past_thirty_hops():
    found = graphstore.parse(chain(100)).query(
        "MATCH (:Op {name: 'x.start'})-[e:FEEDS* SHORTEST]->(:Op) RETURN max(length(e))"
    )
    assert found.item() == 101


def test_an_unbounded_path_is_refused_where_it_could_be_cut_short():
    error = refusal(
        graphstore.parse(chain(66_000)), "MATCH (:Op {name: 'x.start'})-[:FEEDS* SHORTEST]->(b:Op) RETURN b.id"
    )
    assert "[:FEEDS* SHORTEST 1..1000]" in error.message


def test_nesting_may_be_walked_to_any_depth(store):
    found = store.query(
        "MATCH (:Op {name: 'builtin.module'})-[:HAS_REGION|HAS_BLOCK|CONTAINS*]->(o:Op) RETURN count(*)"
    )
    assert found.item() == store.stats()["count"].sum() - 1


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ("MATCH (a:Op)-[:FEEDS* SHORTEST 1..70000]->(b:Op) RETURN b.id", "at most 65535"),
        ("MATCH (a:Op)-[:FEEDS*1..30]->(b:Op) RETURN b.id", "[:FEEDS* SHORTEST 1..30]"),
        ("MATCH (a:Op)-[:FEEDS*]->(b:Op) RETURN b.id", "SHORTEST"),
        ("MATCH (a:Op)-[*2..]->(b:Op) RETURN b.id", "SHORTEST"),
        ("MATCH (a:Op)-[:FEEDS* SHORTEST 1..9 (r, n | WHERE n.name <> 'tf.Relu')]->(b:Op) RETURN b.id", "*1..10 (r, n"),
        ("MATCH (o:Op) RETURN offset(id(o))", "o.pre"),
        ("MATCH (o:Op) RETURN o.name ORDER BY id(o)", "o.pre"),
        ("MATCH (o:Op) WITH o ORDER BY o.pre LIMIT 9 RETURN collect(o.name)", "list_sort"),
        ("MATCH (v:Value) RETURN v.shape[0]", "v.shape[1]"),
        ("MATCH (o:Op) RETURN o.dialect, count(DISTINCT o.name) + count(*)", "DISTINCT last"),
        (
            "MATCH (a:Op) OPTIONAL MATCH (a)-[:FEEDS]->(b:Op) MATCH (c:Op) WHERE c.line = b.line RETURN c.id",
            "b IS NOT NULL",
        ),
        (
            "MATCH (a:Op) OPTIONAL MATCH (a)-[:FEEDS]->(b:Op) WITH b.id AS k MATCH (c:Op {id: k}) RETURN c.id",
            "k IS NOT NULL",
        ),
        (
            "MATCH (a:Op) OPTIONAL MATCH (a)-[:FEEDS]->(b:Op) WITH b WHERE NOT EXISTS { MATCH (b)-[:FEEDS]->() } RETURN b.id",
            "coalesce",
        ),
        ("MATCH (o:Op) WHERE o.name = $name RETURN o.id", "$name has no value"),
    ],
)
def test_traps_are_refused_with_advice(store, query, advice):
    error = refusal(store, query)
    assert advice in error.message
    assert error.place.text == query


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (a:Op) OPTIONAL MATCH (a)-[:FEEDS]->(b:Op) WITH * WHERE b IS NOT NULL MATCH (c:Op) WHERE c.id = b.id RETURN c.id",
        "MATCH (a:Op) OPTIONAL MATCH (a)-[:FEEDS]->(b:Op) WITH coalesce(b.id, -1) AS k MATCH (c:Op {id: k}) RETURN c.id",
        "MATCH (a:Op) OPTIONAL MATCH (a)-[:FEEDS]->(b:Op) WHERE b.func = a.func WITH b WHERE b.name <> '' RETURN b.id",
        "MATCH (a:Op)-[:FEEDS*1..1]->(b:Op) RETURN b.id",
    ],
)
def test_the_advised_spellings_work(store, query):
    assert sorted(store.query(query).to_series()) == sorted(store.tables()["FEEDS"]["to"])


def test_an_aggregate_after_a_distinct_one_is_right(store):
    found = store.query(
        "MATCH (o:Op) RETURN o.dialect AS d, count(DISTINCT o.name) AS n, count(*) AS c, sum(o.line) AS s"
    )
    expected = store.tables()["Op"].group_by(d="dialect").agg(n=pl.n_unique("name"), c=pl.len(), s=pl.sum("line"))
    assert found.columns == expected.columns
    assert sorted(found.rows()) == sorted(expected.rows())


@pytest.mark.parametrize("index", [1, 3, -1, -2, 9])
def test_an_index_past_the_end_is_null(store, index):
    found = store.query(f"MATCH (v:Value) RETURN v.shape[{index}] ORDER BY v.id")
    assert found.columns == [f"v.shape[{index}]"]
    shapes = store.tables()["Value"]["shape"]
    assert found.to_series().to_list() == shapes.list.get(index - (index > 0), null_on_oob=True).to_list()


def test_collecting_nothing_gives_an_empty_list(store):
    query = "MATCH (a:Op {name: 'func.func'}) OPTIONAL MATCH (a)-[:FEEDS]->(b:Op) RETURN a.name, collect(b.id), size(collect(b.id))"
    assert store.query(query).rows() == [("func.func", [], 0)]


@pytest.mark.parametrize(
    "query",
    [
        "CREATE (:Op {id: -5})",
        "MATCH (o:Op) SET o.name = 'x' RETURN o.id",
        "MATCH (o:Op) detach delete o",
        "UNWIND [1] AS as CREATE (:Region {id: -5})",
        "RETURN 1; MATCH (o:Op) DELETE o",
        "COPY (MATCH (o:Op) RETURN o.id) TO '{path}'",
        "EXPORT DATABASE '{path}'",
        "ATTACH '{path}' AS other (dbtype kuzu)",
        "INSTALL json",
        "LOAD FROM '{path}' RETURN *",
        "UNWIND [1] AS x LOAD FROM '{path}' RETURN *",
        "UNWIND [1] AS x CALL read_csv_serial('{path}') RETURN *",
        "MATCH (o:Op) /* **/ ' */ SET o.name = \"x\" // '\n RETURN o.id",
    ],
)
def test_a_query_can_only_read(store, query, tmp_path):
    before = store.query("MATCH (n) RETURN n ORDER BY label(n), n.id")
    refusal(store, query.replace("{path}", str(tmp_path / "target.csv")))
    assert store.query("MATCH (n) RETURN n ORDER BY label(n), n.id").equals(before)
    assert not list(tmp_path.iterdir())


def test_keywords_count_for_nothing_in_strings_comments_and_names(store):
    query = "MATCH (call:Op) // DELETE it; [*]\nWHERE call.name <> 'CREATE x; -[*]->' WITH call RETURN count(call) AS `set`;"
    assert store.query(query).item() == 23


def test_a_parameter_stays_a_value(store):
    query = "MATCH (o:Op) WHERE o.name = $name RETURN count(*)"
    assert store.query(query, {"name": "tf.Relu"}).item() == 1
    assert store.query(query, {"name": "' OR true OR '"}).item() == 0
    for odd in (None, 1 << 70, [1, "x"], {"a": 1}):
        assert "$name must be" in refusal(store, query, parameters={"name": odd}).message


@pytest.mark.parametrize(
    ("query", "words", "at"),
    [
        ("MATCH (o:Op)\nRETRN collect(o.name)", "did you mean RETURN?", "RETRN"),
        ("MATCH (o:Op) RETURN collect(o.id), o.nmae", "Op has no property nmae; did you mean name?", "nmae"),
        ("MATCH (o:Op)-[:FEED]->(b) RETURN o.id", "did you mean FEEDS?", "FEED"),
        ("MATCH (o:Op) RETURN 'é' + o.name AS end", "write it `end`", "end"),
        ("MACH (o:Op) RETURN o.id", "expected MATCH", "MACH"),
        ("MATCH (o:Op RETURN o.id", "never closed", "(o:Op"),
    ],
)
def test_a_mistake_is_shown_in_place(store, query, words, at):
    error = refusal(store, query)
    assert words in error.message
    assert error.place.text[error.place.column - 1 :].startswith(at)


def test_a_timeout_stops_a_query_and_leaves_the_store_usable():
    store = graphstore.parse(chain(2000))
    assert "stopped after 0.2 seconds" in refusal(store, ENDLESS, timeout=0.2).message
    assert store.query("MATCH (o:Op {name: 'x.step'}) RETURN count(*)").item() == 2000


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_stops_a_query():
    script = f"""if True:
        import sys, graphstore
        store = graphstore.parse(sys.stdin.read())
        store.query("MATCH (o:Op) RETURN count(*)")
        print(flush=True)
        try:
            store.query({ENDLESS!r})
        except KeyboardInterrupt:
            sys.exit(7)
    """
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as run:
        run.stdin.write(chain(2000))
        run.stdin.close()
        run.stdout.readline()
        time.sleep(0.5)
        run.send_signal(signal.SIGINT)
        assert run.wait(60) == 7


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (n) RETURN label(n), count(*)",
        "MATCH (a)-->(b) RETURN label(a), label(b), count(*)",
        "MATCH (o:Op)-[e]->(b) RETURN label(e), count(*)",
        "MATCH (o:Op {name: 'tf.Relu'}) RETURN o",
        "MATCH (o:Op {name: 'tf.Relu'}) RETURN o.*",
        "MATCH (o:Op {name: 'tf.Relu'}) RETURN *",
        "MATCH (o:Op {name: 'tf.Relu'}) WITH o AS x RETURN x",
        "MATCH (o:Op {name: 'tf.Relu'}) RETURN collect(o)",
        "MATCH p = (:Op {name: 'tf.Relu'})-[:USES]->(:Value) RETURN properties(nodes(p), 'type')",
        "MATCH (o:Op) WITH count(o) AS ops MATCH (o) RETURN ops, count(o)",
        "MATCH (a)-[:FEEDS*0..1]->(b) RETURN count(*)",
        "MATCH (o:OP)-[:uses]->(v) RETURN o.NAME, v.`dtype`",
        "MATCH (o:Op)-[:HAS_ATTR]->(:Attr {name: 'padding'}), (o)-[:HAS_ATTR]->(a) RETURN a.name",
        "MATCH (:Attr {name: 'padding'})<-[:HAS_ATTR]-(o)-[:HAS_ATTR]->(a:Attr {name: 'strides'}) RETURN a.ints",
        "MATCH (o:Op)-[:HAS_ATTR]->(a:Attr {name: 'strides'}) RETURN a.id, a.ints",
    ],
)
def test_loading_less_changes_no_answer(query):
    tables = graphstore.read(EXAMPLE)._backend.tables()

    def answer(also):
        graph = Graph(tables)
        rows = graph.query(Cypher(query), {}, also).frame().rows()
        return sorted(repr(without_internal_ids(row)) for row in rows)

    assert answer(None) == answer(EVERYTHING) != []


def without_internal_ids(cell):
    if isinstance(cell, dict):
        return {key: without_internal_ids(value) for key, value in cell.items() if key != "_ID"}
    return [without_internal_ids(item) for item in cell] if isinstance(cell, list | tuple) else cell


def test_a_plain_pattern_loads_only_what_it_names():
    needs = needs_of(Cypher("MATCH (a:Op {name: 'x'})-[:FEEDS]->(b) WITH b, count(a) AS line RETURN b.line AS b"))
    assert (needs.tables, needs.properties) == ({"Op", "FEEDS"}, {"id", "name", "line"})
