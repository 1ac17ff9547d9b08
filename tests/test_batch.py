"""Corpora through `opt --out-dir`."""

import gzip
import os
import signal
import subprocess
import sys
import time

import pytest
from support import EXAMPLE, ROOT, cases, chain, command, without_random_names

import graphstore
from graphstore.batch.job import Job
from graphstore.batch.workers import Processes
from graphstore.sources import Source

PRUNE = "tf-executor-graph-pruning"


def alone(text, pipeline):
    try:
        store = graphstore.parse(text)
        store.transform(pipeline)
    except graphstore.Error as error:
        return str(error)
    return without_random_names(store.to_mlir())


def together(texts, pipeline):
    outcomes = Job((pipeline,)).run([Source.of_text("main", text) for text in texts])
    return [
        without_random_names(outcome.decode()) if isinstance(outcome, bytes) else str(outcome) for outcome in outcomes
    ]


@pytest.mark.parametrize("pipeline", sorted({case.values[0].file for case in cases("passes")}))
def test_each_output_is_that_of_running_the_file_alone(pipeline):
    texts = [case.values[0].input for case in cases("passes") if case.values[0].pipeline == pipeline][:4] * 2
    assert together(texts, pipeline) == [alone(text, pipeline) for text in texts[: len(texts) // 2]] * 2


def test_files_that_would_only_parse_together_are_errors():
    texts = [
        '"x.a"() ({',
        "}) : () -> ()",
        "} module {",
        '^bb0:\n"x.b"() : () -> ()',
        "",
        "module {}",
        '"x.c"() : () -> () // }',
    ]
    assert together(texts, "") == [alone(text, "") for text in texts]


def test_small_files_read_together_as_they_do_alone(tmp_path):
    for number, case in enumerate(cases("syntax")[:12]):
        (tmp_path / f"{number:02}.mlir").write_text(case.values[0].input, "utf-8")
    columns = ["program", "name", "position", "line", "col"]
    each = [graphstore.read(path).tables()["Op"].select(columns).rows() for path in sorted(tmp_path.iterdir())]
    assert graphstore.read(tmp_path).tables()["Op"].select(columns).rows() == [row for rows in each for row in rows]


def test_a_bad_file_is_reported_and_the_rest_go_on(tmp_path):
    for name, data in {
        "a/model.mlir": EXAMPLE.read_bytes(),
        "b/model.mlir.gz": gzip.compress(chain(1).encode()),
        "b/bad.mlir": b"}",
    }.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_bytes(data)
    rule = ROOT / "examples" / "rules" / "forward-identity.cypher"
    result = command("opt", "in", "in/absent.mlir", "-p", f"{PRUNE},{rule}", "--out-dir", "out", cwd=tmp_path)
    assert result.returncode == 1
    assert "bad.mlir:1:1: error" in result.stderr
    assert "absent.mlir" in result.stderr
    written = {
        path.relative_to(tmp_path / "out").as_posix(): path.read_text() for path in (tmp_path / "out").rglob("*.mlir")
    }
    assert written == {
        "a/model.mlir": alone(EXAMPLE.read_text(), f"{PRUNE},{rule}"),
        "b/model.mlir": alone(chain(1), ""),
    }


@pytest.mark.parametrize(("out", "words"), [("out", "would both be written"), (".", "would overwrite")])
def test_no_output_overwrites_another_or_an_input(tmp_path, out, words):
    (tmp_path / "a.mlir").write_text(chain(1))
    (tmp_path / "a.mlir.gz").write_bytes(gzip.compress(b""))
    result = command("opt", "a.mlir", "a.mlir.gz", "--out-dir", out, cwd=tmp_path)
    assert (result.returncode, len(list(tmp_path.iterdir()))) == (1, 2)
    assert words in result.stderr


def test_a_process_that_dies_costs_only_its_file(tmp_path):
    (tmp_path / "fatal.py").write_text(
        "import os\nfrom graphstore.passes import Pass\n"
        "class Fatal(Pass):\n    name = 'fatal'\n    triggers = ('x.fatal',)\n    def run(self, ir): os._exit(9)\n"
    )
    job, workers = Job((str(tmp_path / "fatal.py"),)), Processes(1)
    sources = [Source.of_text("good", chain(1)), Source.of_text("bad", chain(1, "x.fatal"))]
    good, bad = workers.outcomes(workers.submit(job, sources), job, sources)
    workers.close()
    assert good.decode() == alone(chain(1), "")
    assert "<bad> died" in bad.message


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_cluster_finishes_although_a_worker_is_killed(tmp_path):
    distributed = pytest.importorskip("distributed")
    # The first run of the pass reports its process and waits there to be killed.
    (tmp_path / "stall.py").write_text(
        "import os, pathlib, time\nfrom graphstore.passes import Pass\n"
        "class Stall(Pass):\n    name = 'stall'\n    def run(self, ir):\n"
        f"        try: os.symlink(str(os.getpid()), {str(tmp_path / 'victim')!r})\n"
        "        except FileExistsError: return\n        time.sleep(600)\n"
    )
    (tmp_path / "in").mkdir()
    for number in range(6):
        (tmp_path / "in" / f"{number}.mlir").write_text(EXAMPLE.read_text())
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        line = [
            "opt",
            "in",
            "-p",
            f"{tmp_path / 'stall.py'},{PRUNE}",
            "--out-dir",
            "out",
            "--scheduler",
            cluster.scheduler_address,
        ]
        batch = subprocess.Popen([sys.executable, "-m", "graphstore", *line], cwd=tmp_path)
        try:
            while not (tmp_path / "victim").is_symlink() and batch.poll() is None:
                time.sleep(0.05)
            os.kill(int((tmp_path / "victim").readlink().name), signal.SIGKILL)
            assert batch.wait(120) == 0
        finally:
            batch.kill()
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == [alone(EXAMPLE.read_text(), PRUNE)] * 6
