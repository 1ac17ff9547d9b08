import json
import os
import subprocess
import sys

import polars as pl
import pytest
from click.testing import CliRunner
from support import EXAMPLE, chain, command

import graphstore
from graphstore.cli import commands

PRUNE = "tf-executor-graph-pruning"


def run(*arguments, **options):
    return CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False, **options)


def test_the_main_job(tmp_path):
    store = tmp_path / "models.kuzu"
    assert run("load", store, EXAMPLE).exit_code == 0
    assert run("query", store, "conv-batchnorm-relu").stdout == "program,scope,line\nclassifier,stem/conv,6\n"
    assert run("transform", store, "-p", PRUNE, "--dry-run").stdout == f"{PRUNE}: 23 -> 17 ops (ops erased: 6)\n"
    assert run("transform", store, "-p", PRUNE, "-o", tmp_path / "new.kuzu").exit_code == 0
    assert run("list", store).stdout.splitlines()[1].startswith("classifier,23,")
    assert run("transform", store, "-p", PRUNE).output == ""
    pruned = run("opt", EXAMPLE, f"--{PRUNE}").stdout
    assert run("print", store).stdout == run("print", tmp_path / "new.kuzu", "classifier").stdout == pruned
    assert json.loads(run("stats", store, "--by", "dialect", "--format", "json").stdout)[0] == {
        "name": "tf_executor",
        "count": 10,
    }
    assert run("verify", store).exit_code == run("export", store, tmp_path / "tables").exit_code == 0
    assert run("remove", store, "classifier").exit_code == 0
    assert run("list", store).stdout == "name,ops,source\n"


def test_passes_run_in_the_order_given():
    result = run(
        "opt",
        "-",
        "--topological-sort",
        "-p",
        "tf-executor-island-coarsening",
        f"--{PRUNE}=ops-to-preserve=tf.L2Loss",
        "--report",
        input=EXAMPLE.read_text(),
    )
    assert [line.partition(":")[0] for line in result.stderr.splitlines()] == [
        "topological-sort",
        "tf-executor-island-coarsening",
        PRUNE,
    ]
    assert "tf.L2Loss" in result.stdout


def test_bad_input_gets_a_caret_and_changes_no_output(tmp_path):
    source, output = tmp_path / "bad.mlir", tmp_path / "out.mlir"
    source.write_text('"x.use"(%nothing) : (i32) -> ()\n')
    output.write_text("precious")
    result = command("opt", source, "-o", output)
    assert (result.returncode, result.stdout, output.read_text()) == (1, "", "precious")
    heading, line, caret = result.stderr.splitlines()
    assert heading.startswith(f"{source}:1:9: error: %nothing is not defined")
    assert line[caret.index("^") :].startswith("%nothing")


@pytest.mark.parametrize(
    "arguments", [("opt", EXAMPLE, "--no-such-pass"), ("query", EXAMPLE), ("stats", EXAMPLE, "--by", "colour")]
)
def test_bad_usage_exits_with_2(arguments):
    assert run(*arguments).exit_code == 2


def test_text_output_never_replaces_a_store(tmp_path):
    graphstore.read(EXAMPLE).save(store := tmp_path / "models.kuzu")
    assert run("print", store, "-o", store).exit_code == 1
    assert graphstore.open(store).programs == ["classifier"]


def test_query_formats_and_parameters(tmp_path):
    query = (
        "query",
        EXAMPLE,
        "MATCH (v:Value {name: $name}) RETURN v.shape AS shape, sum(v.bytes) * $n AS bytes",
        "--param",
        "name=%filter",
        "--param",
        "n=2",
    )
    assert run(*query).stdout == 'shape,bytes\n"[3, 3, 3, 8]",1728\n'
    assert json.loads(run(*query, "--format", "json").stdout) == [{"shape": [3, 3, 3, 8], "bytes": 1728}]
    assert run(*query, "--format", "table").stdout.splitlines()[2].split()[-1] == "1728"
    run(*query, "-o", tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").rows() == [([3, 3, 3, 8], 1728)]


def test_a_programs_text_stays_text():
    query = ("query", "-", "MATCH (a:Attr) RETURN a.text AS t, -1 AS n")
    text = '"x.op"() {a = "=cmd()[red]\\1B[2J"} : () -> ()'
    assert run(*query, input=text).stdout.splitlines()[1].startswith("'=cmd()")
    assert "=cmd()[red] [2J" in run(*query, "--format", "table", input=text).stdout


def test_passes_and_schema_describe_themselves():
    assert PRUNE in run("passes").stdout
    assert "ops-to-preserve=" in run("passes", PRUNE).stdout
    assert "(:Op)-[:FEEDS]->(:Op)" in run("schema").stdout


def test_a_query_on_a_store_imports_no_frames(tmp_path):
    graphstore.read(EXAMPLE).save(store := tmp_path / "models.kuzu")
    imports = command("query", store, "MATCH (o:Op) RETURN count(*)", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert imports.stdout.split()[1] == "23"
    modules = {line.rpartition("|")[2].strip() for line in imports.stderr.splitlines()}
    assert "kuzu" in modules
    assert not modules & {"polars", "pyarrow", "numpy", "rich"}


def test_a_closed_pipe_is_no_error_to_report(tmp_path):
    (source := tmp_path / "long.mlir").write_text(chain(20_000))
    with subprocess.Popen(
        [sys.executable, "-m", "graphstore", "opt", source], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as opt:
        assert opt.stdout.readline() == b"module {\n"
        opt.stdout.close()
        assert opt.stderr.read() == b""
