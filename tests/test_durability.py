"""A write that fails or is killed leaves the old store or the new, whole. These use real processes."""

import os
import re
import signal
import subprocess
import sys
import time
from functools import partial

import pytest
from support import EXAMPLE, chain, command

import graphstore

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


@pytest.fixture
def store(tmp_path):
    (tmp_path / "long.mlir").write_text(chain(30_000))
    graphstore.read(EXAMPLE).save(tmp_path / "models.kuzu")
    return tmp_path / "models.kuzu"


def loading(store, name="long", **options):
    line = [sys.executable, "-m", "graphstore", "load", store, store.with_name("long.mlir"), "--name", name]
    return subprocess.Popen(line, stderr=subprocess.PIPE, text=True, **options)


def paused_while_writing(store, delay=0.0):
    writer = loading(store)
    while not leftovers(store) and writer.poll() is None:
        time.sleep(0.002)
    time.sleep(delay)
    writer.send_signal(signal.SIGSTOP)
    return writer


def complaints(writer):
    try:
        return writer.communicate(timeout=120)[1]
    finally:
        writer.kill()


def leftovers(store):
    return list(store.parent.glob(".*writing*"))


def contents(store):
    with graphstore.open(store) as opened:
        opened.verify()
        return opened.stats("program").rows()


OLD = [("classifier", 23)]
NEW = [("long", 30_004), *OLD]


@pytest.mark.parametrize(("stop", "delay"), [("SIGKILL", 0), ("SIGKILL", 0.3), ("SIGINT", 0.1)])
def test_a_stopped_write_leaves_a_whole_store_and_the_next_clears_up(store, stop, delay):
    writer = paused_while_writing(store, delay)
    writer.send_signal(getattr(signal, stop))
    writer.send_signal(signal.SIGCONT)
    assert "Traceback" not in complaints(writer)
    assert contents(store) in (OLD, NEW)
    assert command("load", store, EXAMPLE, "--replace").returncode == 0
    assert not leftovers(store)


def test_a_full_disk_leaves_the_old_store(store):
    import resource

    writer = loading(store, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)))
    assert complaints(writer).startswith("error: can't write")
    assert (writer.returncode, contents(store), leftovers(store)) == (1, OLD, [])


def test_a_limit_on_address_space_is_respected():
    import resource

    limit = partial(resource.setrlimit, resource.RLIMIT_AS, (4 << 30, 4 << 30))
    assert "tf.Relu" in command("opt", EXAMPLE, "--tf-executor-graph-pruning", preexec_fn=limit).stdout


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit that is enforced")
@pytest.mark.parametrize("megabytes", [270, 400, 600])
def test_running_out_of_memory_is_said_and_leaves_the_old_store(store, megabytes):
    import resource

    store.with_name("long.mlir").write_text(chain(400_000))
    writer = loading(store, preexec_fn=partial(resource.setrlimit, resource.RLIMIT_AS, (megabytes << 20,) * 2))
    said = complaints(writer)
    assert re.fullmatch("error: .*out of memory.*", said.splitlines()[-1]), said
    assert (writer.returncode, contents(store)) == (1, OLD)


def test_readers_carry_on_and_a_second_writer_waits_its_turn(store):
    first = paused_while_writing(store)
    try:
        second = loading(store, "more")
        assert contents(store) in (OLD, NEW)
    finally:
        first.send_signal(signal.SIGCONT)
    assert complaints(first) == complaints(second) == ""
    assert graphstore.open(store).programs == ["classifier", "long", "more"]
