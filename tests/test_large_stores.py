"""A large store is read and written a few programs at a time, and changed in a copy. Here small ones stand in."""

import random
import re

import polars as pl
import pyarrow as pa
import pytest
from support import EXAMPLE, ROOT, chain

import graphstore
from graphstore.engine import draft, extents
from graphstore.engine.schema import EDGES, NODES

PRUNE = "tf-executor-graph-pruning"
EVERYTHING = ROOT / "tests" / "fixtures" / "stores" / "everything.mlir"


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch):
    monkeypatch.setattr(draft, "LEAST_PATCHED_OPS", 1)
    monkeypatch.setattr(draft, "_MOST_GROWTH", 1000)
    monkeypatch.setattr(extents, "BATCH_OPS", 1000)


@pytest.fixture
def store(tmp_path):
    (tmp_path / "in").mkdir()
    texts = [EXAMPLE.read_text(), EVERYTHING.read_text("utf-8"), chain(1200), EXAMPLE.read_text(), chain(900)]
    for name, text in zip("abcde", texts, strict=True):
        (tmp_path / "in" / f"{name}.mlir").write_text(text, "utf-8")
    opened = graphstore.open(tmp_path / "models.kuzu", create=True)
    assert opened.load(tmp_path / "in") == [*"abcde"]
    return opened


def first_id(store, program):
    return store.query("MATCH (o:Op {program: $name}) RETURN min(o.id)", {"name": program}).item()


def assert_same(store, model):
    """Its programs are the model's, and Kùzu holds just their graph, which it finds from both ends of each edge."""
    assert store.programs == model.programs
    assert [store.to_mlir(name) for name in store.programs] == [model.to_mlir(name) for name in model.programs]
    tables, expected = store.tables(), model.tables()
    for label in NODES:
        ids = store.query(f"MATCH (n:`{label}`) RETURN n.id").to_series()
        assert len(ids) == ids.n_unique() == len(expected[label]), label
        assert label in ("Attr", "Constant") or sorted(ids) == sorted(tables[label]["id"]), label
    for label, edge in EDGES.items():
        pattern = f"MATCH (a:`{edge.source}`)-[e:`{label}`]->(b:`{edge.target}`)"
        for hint in ("(a JOIN e) JOIN b", "(b JOIN e) JOIN a"):
            found = store.query(f"{pattern} HINT {hint} RETURN a.id, b.id").rows()
            assert len(found) == len(expected[label]), label
            assert label == "HAS_ATTR" or sorted(found) == sorted(tables[label].select("from", "to").rows()), label
    nesting = "MATCH (o:Op) RETURN o.id AS id, o.name AS name, o.pre AS pre, o.last AS last, o.parent AS parent"
    found = store.query(nesting).sort("id")
    assert found.equals(tables["Op"].select(found.columns).with_columns(pl.col("parent").fill_null(-1)).sort("id"))


def test_changing_a_small_program_leaves_the_others_where_they_are(store):
    model, before = store.copy(), first_id(store, "c")
    for each in (store, model):
        each.transform(PRUNE, program="a")
    assert first_id(store, "a") > first_id(store, "e") > first_id(store, "c") == before
    assert_same(store, model)


def test_a_large_change_writes_the_store_anew(store):
    model = store.copy()
    for each in (store, model):
        each.remove("c")
    assert store.query("MATCH (o:Op) RETURN max(o.id) + 1 = count(*)").item()
    assert_same(store, model)


def test_a_pass_in_batches_reports_as_one(store):
    model = store.copy()
    [report], [expected] = store.transform(PRUNE), model.transform(PRUNE)
    assert str(report) == str(expected)
    assert_same(store, model)


def test_random_changes_agree_with_a_store_in_memory(store):
    model, chance = store.copy(), random.Random(0)
    for _ in range(8):
        name, action = chance.choice("abdxy"), chance.choice(["load", "load", "remove", "transform"])
        source = chance.choice([EXAMPLE, EVERYTHING])
        for each in (store, model):
            if action == "load" or name not in each.programs:
                each.load(source, name=name, replace=True)
            elif action == "remove":
                each.remove(name)
            else:
                each.transform(PRUNE, "cse", program=name)
        assert_same(store, model)


def test_a_rule_finds_the_ids_of_the_store(store, tmp_path):
    store.remove("a")
    (tmp_path / "rule.cypher").write_text("MATCH (o:Op {name: 'tf.Relu'})-[:USES]->(:Value) RETURN o.id AS erase")
    found = store.query(tmp_path / "rule.cypher")["erase"].to_list()
    assert found == store.query("MATCH (o:Op {name: 'tf.Relu'}) RETURN o.id").to_series().to_list() != []


def test_a_rule_gets_a_few_programs_at_a_time_unless_it_could_match_across_them(store, tmp_path):
    model, first = store.copy(), tmp_path / "first.cypher"
    first.write_text(
        "MATCH (a:Op {name: 'x.start'}), (b:Op {name: 'x.start'}) WHERE a.id < b.id RETURN b.id AS rename, 'x.later' AS to"
    )
    for each in (store, model):
        reports = each.transform(ROOT / "examples" / "rules" / "forward-identity.cypher") + each.transform(first)
        assert [report.changed for report in reports] == [True, True]
    assert_same(store, model)
    assert store.query("MATCH (o:Op {name: 'x.later'}) RETURN o.program").rows() == [("e",)]


def test_a_bad_file_after_a_written_batch_leaves_the_store(store, tmp_path):
    before = store.path.read_bytes()
    (tmp_path / "in" / "z.mlir").write_text("func.func @f(")
    with pytest.raises(graphstore.Error, match=r"z\.mlir"):
        store.load(tmp_path / "in", replace=True)
    assert store.path.read_bytes() == before
    assert not list(tmp_path.glob(".*writing*"))


def test_saving_keeps_the_order_of_a_changed_store(store, tmp_path):
    store.transform(PRUNE, program="a")
    store.save(tmp_path / "saved.kuzu")
    assert_same(graphstore.open(tmp_path / "saved.kuzu"), store.copy())


def test_a_store_of_format_1_takes_changes(tmp_path):
    (tmp_path / "old.kuzu").write_bytes(pa.input_stream(EVERYTHING.with_name("format-1.kuzu.zst")).read())
    store = graphstore.open(tmp_path / "old.kuzu")
    model = store.copy()
    for each in (store, model):
        each.load(EXAMPLE)
    assert_same(store, model)


def test_analyses_and_drawings_of_a_changed_store_give_its_ids(store):
    store.transform(PRUNE, program="a")
    store.remove("b")
    model, relus = store.copy(), "MATCH (o:Op {name: 'tf.Relu'}) RETURN o.id"
    places = store.query("MATCH (o:Op) RETURN o.id AS id, o.program AS program, o.name AS name, o.line AS line")
    for analyse in (lambda each: each.slice(relus), lambda each: each.critical_path(), lambda each: each.memory()):
        found = analyse(store)
        assert found.drop("id").equals(analyse(model).drop("id"))
        assert len(found.join(places, on=places.columns)) == len(found) > 0
    assert store.stats("func", costs=True).equals(model.stats("func", costs=True))
    assert store.patterns().equals(model.patterns())
    assert store.diff(model).is_empty()
    edited = graphstore.parse(model.to_mlir("a").replace('"SAME"', '"VALID"'), "a")
    changed = store.diff(edited).filter(change="changed").select(id="old_id", name="name", line="old_line")
    assert len(changed.join(places, on=changed.columns)) == len(changed) > 0
    assert store.extract(relus).to_mlir("a") == model.extract(relus).to_mlir("a")
    drawn = (re.sub(r"arg[0-9]+", "", each.draw(relus, around=2, cluster="region").dot) for each in (store, model))
    assert len({tuple(sorted(dot.splitlines())) for dot in drawn}) == 1
