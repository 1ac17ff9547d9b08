"""The shared models and awkward inputs, where they are at hand."""

import re
import shutil
import subprocess

import pytest
from support import SHARED, by_reference, command, ir, needs_shared

import graphstore
from graphstore.sources import Source

pytestmark = needs_shared
PROGRAMS = SHARED / "programs"
LISTED = (
    re.findall(r"^\| (\w+)\.(mlir\w*) .*\| ([\d,]+) \| [\d,]+ \|$", (PROGRAMS / "README.md").read_text(), re.M)
    if SHARED.is_dir()
    else []
)


def text_of(path):
    return Source.read(path).text()


@pytest.mark.parametrize(("name", "suffix", "ops"), LISTED, ids=[name for name, _, _ in LISTED])
def test_a_program_is_its_generic_twin_and_survives_a_store(name, suffix, ops, tmp_path):
    twin = PROGRAMS / f"{name}.generic.mlir.zst"
    graphstore.read(twin).save(tmp_path / "store.kuzu")
    assert command("print", tmp_path / "store.kuzu", "--generic").stdout.strip() == text_of(twin).strip()
    assert graphstore.open(tmp_path / "store.kuzu").stats()["count"].sum() == int(ops.replace(",", ""))

    try:
        printed = graphstore.read(PROGRAMS / f"{name}.{suffix}.zst").to_mlir()
    except graphstore.Error as error:
        if "nothing installed can read" not in error.message:
            raise
        pytest.skip(error.message)
    # Two tools, or two runs of one, number their location aliases differently.
    assert ir(printed, located=False) == ir(text_of(twin), located=False)


@pytest.mark.parametrize(
    ("name", "before", "after"), [("tf_v1_resnet50_debug", 10_109, 2_129), ("tf_v1_rnn_logits", 3_450, 740)]
)
def test_pruning_equals_the_reference(name, before, after):
    store = graphstore.read(PROGRAMS / f"{name}.mlir.zst")
    [report] = store.transform("tf-executor-graph-pruning")
    assert (report.ops_before, report.ops_after) == (before, after)
    assert by_reference(store.to_mlir()) == by_reference(
        text_of(PROGRAMS / f"{name}.mlir.zst"), "tf-executor-graph-pruning"
    )


@pytest.mark.parametrize("name", ["tf_v1_resnet50_debug", "tf_v1_rnn_logits", "tf_lstm_train"])
def test_coarsening_equals_the_reference(name):
    store = graphstore.read(PROGRAMS / f"{name}.mlir.zst")
    store.transform("tf-executor-island-coarsening")
    assert by_reference(store.to_mlir()) == by_reference(
        text_of(PROGRAMS / f"{name}.mlir.zst"), "tf-executor-island-coarsening"
    )


def test_the_fusion_candidates_of_resnet():
    assert len(graphstore.read(PROGRAMS / "tf_v1_resnet50_debug.mlir.zst").query("conv-batchnorm-relu")) == 33


@pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="needs mlir-opt-22")
@pytest.mark.parametrize("generic", [False, True])
@pytest.mark.parametrize("path", sorted((SHARED / "awkward").glob("*.mlir")), ids=lambda path: path.stem)
def test_awkward_input_prints_as_the_same_ir(path, generic):
    def normal(text):
        line = ["mlir-opt-22", "--allow-unregistered-dialect", "--mlir-print-op-generic"]
        return subprocess.run(line, input=text, capture_output=True, encoding="utf-8", check=True).stdout

    assert normal(graphstore.read(path).to_mlir(generic=generic)) == normal(text_of(path))
