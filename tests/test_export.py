"""Exports, as Polars, DuckDB and a spreadsheet read them."""

import csv

import duckdb
import polars as pl
import pyarrow as pa
import pytest
from support import EXAMPLE, command

import graphstore
from graphstore.engine.schema import EDGES, NODES
from graphstore.engine.views import Views

AWKWARD = r"""
%0 = "x.a"() {n = -1, text = "=1+1", empty = "", list = [-1, 2]} : () -> tensor<?x2xf32> loc("@SUM(A1)")
%1 = "x.b"(%0) {text = "a,\22b\22\0Ac \C3\A9"} : (tensor<?x2xf32>) -> tensor<f32>
%2 = "x.c"(%1) : (tensor<f32>) -> tensor<*xf32>
"""


@pytest.fixture(scope="module")
def store():
    programs = graphstore.parse(AWKWARD)
    programs.load(EXAMPLE)
    return programs


@pytest.mark.parametrize("format", ["parquet", "arrow"])
def test_polars_and_duckdb_read_every_table_as_it_is(store, format, tmp_path):
    paths = store.export(tmp_path, format)
    assert [path.name for path in paths] == [f"{label}.{format}" for label in (*NODES, *EDGES)]
    for path, table in zip(paths, store.tables().values(), strict=True):
        if format == "parquet":
            by_polars, by_duckdb = pl.read_parquet(path), duckdb.read_parquet(str(path))
        else:
            by_polars, by_duckdb = pl.read_ipc(path), duckdb.from_arrow(pa.ipc.open_file(path).read_all())
        assert by_polars.equals(table)
        assert by_polars.schema == table.schema
        assert (by_duckdb.columns, by_duckdb.fetchall()) == (table.columns, table.rows())


def test_unknown_is_null_and_empty_is_not(store, tmp_path):
    store.export(tmp_path)
    shapes = duckdb.sql(f"SELECT shape, rank, bytes FROM '{tmp_path}/Value.parquet' ORDER BY id LIMIT 3").fetchall()
    assert shapes == [([-1, 2], 2, None), ([], 0, 4), (None, None, None)]


def test_csv_has_the_same_rows_nulls_and_lists(store, tmp_path):
    paths = store.export(tmp_path, "csv")
    for path, table in zip(paths, store.tables().values(), strict=True):
        read = pl.read_csv(path)
        assert (read.shape, read.null_count().rows()) == (table.shape, table.null_count().rows())
        assert duckdb.read_csv(str(path), header=True).shape == table.shape
    shapes = duckdb.sql(f"SELECT shape::BIGINT[] FROM '{tmp_path}/Value.csv' ORDER BY id LIMIT 3").fetchall()
    assert shapes == [([-1, 2],), ([],), (None,)]


def test_in_csv_text_is_no_formula_and_a_number_is_a_number(store, tmp_path):
    attributes, ops = store.export(tmp_path, "csv", tables=["Attr", "Op"])
    with attributes.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows if row["name"] == "text"] == ["'=1+1", 'a,"b"\nc é']
    assert [(row["value"][:3], row["int"]) for row in rows if row["name"] == "n"] == [("'-1", "-1")]
    assert pl.read_csv(ops)["scope"][1] == "'@SUM(A1)"


def test_a_lazy_table_is_built_only_when_it_is_collected(store, monkeypatch):
    lazy, eager = store.lazy_tables(), store.tables()
    assert all(lazy[label].collect().equals(table) for label, table in eager.items())
    built, edges = [], Views.edges
    monkeypatch.setattr(Views, "edges", lambda views, label: built.append(label) or edges(views, label))
    plan = lazy["FEEDS"].join(lazy["Op"], left_on="from", right_on="id").filter(name="tf.Conv2D").select("line")
    assert (plan.collect_schema().names(), built) == (["line"], [])
    assert (plan.collect().rows(), built) == ([(6,)], ["FEEDS"])


def test_lazy_tables_keep_the_programs_as_they_were():
    store = graphstore.read(EXAMPLE)
    ops = store.lazy_tables()["Op"]
    store.transform("tf-executor-graph-pruning")
    assert len(ops.collect()) == 23


def test_a_bad_table_or_format_writes_nothing(store, tmp_path):
    with pytest.raises(graphstore.Error, match="no table 'Ops'; did you mean Op"):
        store.export(tmp_path / "out", tables=["Value", "Ops"])
    with pytest.raises(graphstore.Error, match="no format 'xlsx'"):
        store.export(tmp_path / "out", "xlsx")
    assert not (tmp_path / "out").exists()


def test_the_commands(tmp_path):
    assert command("export", EXAMPLE, tmp_path, "--format", "arrow", "--table", "FEEDS").returncode == 0
    assert [path.name for path in tmp_path.iterdir()] == ["FEEDS.arrow"]
    command("query", EXAMPLE, "conv-batchnorm-relu", "-o", tmp_path / "rows.arrow")
    assert pl.read_ipc(tmp_path / "rows.arrow").rows() == [("classifier", "stem/conv", 6)]
