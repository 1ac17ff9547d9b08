"""The Python API, and stores on disk."""

import kuzu
import polars as pl
import pyarrow as pa
import pytest
from support import EXAMPLE, ROOT, cases, chain

import graphstore

PRUNE = "tf-executor-graph-pruning"


@pytest.fixture
def stored(tmp_path):
    store = graphstore.open(tmp_path / "models.kuzu", create=True)
    store.load(EXAMPLE, name="first")
    store.load(EXAMPLE, name="second")
    return store


def test_the_public_names():
    assert graphstore.__all__ == ["Error", "PassReport", "Store", "open", "parse", "read"]


def test_every_program_comes_back_from_disk_as_it_went(tmp_path):
    texts = [case.values[0].input for case in cases("syntax")]
    texts.append(f'"x.op"() {{big = dense<"0x{"AB" * 300_000}"> : tensor<300000xi8>, odd = "\\00\\FF"}} : () -> ()')
    for number, text in enumerate(texts):
        (tmp_path / f"{number:03}.mlir").write_text(text, "utf-8")
    graphstore.read(tmp_path).save(tmp_path / "all.kuzu")
    store = graphstore.open(tmp_path / "all.kuzu")
    assert [store.to_mlir(name) for name in store.programs] == [graphstore.parse(text).to_mlir() for text in texts]


@pytest.mark.parametrize(
    "packed", sorted((ROOT / "tests" / "fixtures" / "stores").glob("*.zst")), ids=lambda path: path.name
)
def test_a_store_of_each_released_format_opens_whole(packed, tmp_path):
    (tmp_path / "old.kuzu").write_bytes(pa.input_stream(packed).read())
    store = graphstore.open(tmp_path / "old.kuzu")
    assert store.to_mlir() == (packed.parent / "everything.mlir").read_text("utf-8")
    assert store.query("MATCH (:Op {name: 'func.call'})-[:REFERS_TO]->(f:Op) RETURN f.func").item() == "g"


def test_any_kuzu_client_opens_a_store(stored):
    stored.close()
    with kuzu.Database(stored.path, read_only=True) as database, kuzu.Connection(database) as connection:
        assert connection.execute("MATCH (:Op {name: 'tf.Conv2D'})-[:FEEDS]->(o:Op) RETURN count(*)").get_all() == [[2]]


def test_a_transform_touches_only_the_chosen_programs(stored):
    before = stored.to_mlir("second")
    [report] = stored.transform(PRUNE, program="f*")
    assert (report.name, report.ops_before, report.ops_after, report.changes) == (PRUNE, 23, 17, {"ops erased": 6})
    reopened = graphstore.open(stored.path)
    assert reopened.stats("program").rows() == [("second", 23), ("first", 17)]
    assert reopened.programs == ["first", "second"]
    assert reopened.to_mlir("second") == before


def test_a_pass_changes_only_its_lines():
    store = graphstore.read(EXAMPLE)
    store.transform(PRUNE)
    kept = [line for line in EXAMPLE.read_text().splitlines()[1:] if "loss/" not in line]
    assert store.to_mlir().splitlines() == kept


def test_a_dry_run_or_a_failure_leaves_the_file(stored, tmp_path):
    before = stored.path.read_bytes()
    assert stored.transform(PRUNE, dry_run=True)[0].changed
    (tmp_path / "bad.mlir").write_text("func.func @f(")
    for failing in (
        lambda: stored.load(EXAMPLE, tmp_path / "bad.mlir"),
        lambda: stored.load(EXAMPLE, name="first"),
        lambda: stored.transform("no-such-pass"),
        lambda: stored.transform(PRUNE, program="third"),
        lambda: stored.remove("first", "third"),
    ):
        with pytest.raises(graphstore.Error):
            failing()
    assert stored.path.read_bytes() == before


def test_replace_and_remove(stored, tmp_path):
    (tmp_path / "first.mlir").write_text(chain(2))
    assert stored.load(tmp_path / "first.mlir", replace=True) == ["first"]
    assert stored.query("programs").select("name", "ops").rows() == [("first", 6), ("second", 23)]
    assert stored.remove("*") == ["first", "second"]
    assert graphstore.open(stored.path).programs == []


def test_an_open_store_sees_another_writers_change(stored):
    assert stored.programs == ["first", "second"]
    graphstore.open(stored.path).remove("first")
    assert stored.programs == ["second"]


def other_database(path, *statements):
    with kuzu.Database(path) as database, kuzu.Connection(database) as connection:
        for statement in statements:
            connection.execute(statement)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda path: path.write_text("notes"), "is not a graphstore store"),
        (lambda path: path.write_bytes(b""), "is not a graphstore store"),
        (lambda path: path.write_bytes(b"KUZU" + bytes(100)), "can't open"),
        (
            lambda path: other_database(path, "CREATE NODE TABLE Person (id INT64 PRIMARY KEY)"),
            "but not a graphstore store",
        ),
        (
            lambda path: other_database(
                path, "CREATE NODE TABLE Graphstore (format INT64 PRIMARY KEY)", "CREATE (:Graphstore {format: 99})"
            ),
            "format 99",
        ),
    ],
)
def test_what_is_no_store_is_refused_and_left(tmp_path, make, words):
    path = tmp_path / "other.kuzu"
    make(path)
    before = path.read_bytes()
    for use in (lambda: graphstore.open(path, create=True), lambda: graphstore.read(EXAMPLE).save(path)):
        with pytest.raises(graphstore.Error, match=words):
            use()
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_a_failed_pass_on_a_store_quotes_the_source_while_that_is_unchanged(tmp_path):
    [case] = [case.values[0] for case in cases("passes") if case.id.endswith("another device is an error")]
    source = tmp_path / "model.mlir"
    source.write_text(case.input)
    graphstore.read(source).save(tmp_path / "models.kuzu")
    for quoted in (True, False):
        with pytest.raises(graphstore.Error) as raised:
            graphstore.open(tmp_path / "models.kuzu").transform(case.pipeline)
        case.check_error(raised.value)
        assert ("tf.Neg" in str(raised.value).partition("\n")[2]) == quoted
        source.write_text("\n" + case.input)


def test_export_writes_every_table(stored, tmp_path):
    paths = stored.export(tmp_path / "tables")
    assert all(pl.read_parquet(path).equals(stored.tables()[path.stem]) for path in paths)
    assert len(pl.read_parquet(tmp_path / "tables" / "Op.parquet")) == 46
