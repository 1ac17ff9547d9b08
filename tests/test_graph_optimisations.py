"""The fusion, layout and SavedModel passes, beyond what a fixture can say."""

import pytest
from support import ROOT, SHARED, by_reference, cases, needs_shared, transformed

import graphstore
from graphstore.cypher.tokens import Cypher
from graphstore.rules.footprint import footprint_of
from graphstore.sources import Source

RULES = ",".join(str(ROOT / "queries" / "optimize" / f"fuse-batchnorm-{name}.cypher") for name in ("add-relu", "relu"))
TO_EXECUTOR = "tf-functional-to-executor-conversion,tf-executor-break-up-islands"
TO_PLAIN = "tf-executor-graph-pruning,tf-executor-to-functional-conversion"
FUSIONS = [case for case in cases("passes") if case.values[0].file == "tf-gpu-op-fusion" and case.values[0].expected]


def program(name):
    return Source.read(SHARED / "programs" / f"{name}.mlir.zst").text()


def counts(text):
    return dict(graphstore.parse(text).stats().select("name", "count").rows())


@pytest.mark.parametrize("case", FUSIONS)
def test_the_fusion_rules_run_as_files_in_executor_form(case):
    fused = transformed(case.input, f"{TO_EXECUTOR},{RULES},tf-executor-to-functional-conversion")
    assert counts(fused) == counts(case.expected)


def test_transposes_move_in_one_of_two_directions():
    with pytest.raises(graphstore.Error, match="takes begin or end, not 'up'"):
        transformed("", "tf-move-transposes{direction=up}")


@pytest.fixture(scope="module")
def resnet():
    return transformed(program("tf_v1_resnet50_debug"), TO_PLAIN)


@needs_shared
@pytest.mark.parametrize(
    ("pipeline", "mark", "count"),
    [
        ("tf-gpu-op-fusion", '"tf._FusedBatchNormEx"', 49),
        ("tf-layout-assignment{force-data-format=NCHW}", 'data_format = "NCHW"', 107),
        ("tf-layout-optimization{force-data-format=NCHW}", 'data_format = "NCHW"', 107),
    ],
)
def test_resnet_equals_the_reference(resnet, pipeline, mark, count):
    ours = by_reference(transformed(resnet, pipeline))
    assert ours == by_reference(resnet, pipeline)
    assert ours.count(mark) == count


@needs_shared
def test_a_saved_model_is_lowered_as_by_the_reference():
    text, pipeline = program("tf_mobilenetv2_savedmodel"), "tf-saved-model-lower-variable-ops-to-mlprogram"
    ours = by_reference(transformed(text, pipeline))
    assert ours == by_reference(text, pipeline)
    assert ours.count('"ml_program.global_load"') == 260


@needs_shared
@pytest.mark.parametrize(
    "part", ["initializer-function-ops-to-main", "save-function-ops-to-main", "duplicate-resource-ops"]
)
@pytest.mark.parametrize("main", [None, "main"])
def test_a_saved_model_is_merged_or_refused_as_by_the_reference(part, main):
    text = program("tf_mobilenetv2_savedmodel")
    if main:
        [name] = graphstore.parse(text).query("MATCH (f:Op {name: 'func.func'}) RETURN f.func").to_series()
        text = text.replace(f"@{name}(", f"@{main}(").replace(f'@"{name}"(', f"@{main}(")
    try:
        ours = by_reference(transformed(text, f"quant-merge-{part}"))
    except graphstore.Error:
        ours = None
    assert ours == by_reference(text, f"quant-merge-{part}")
    assert ours or not main


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("MATCH (a:Op {name: 'x.a'})-[:FEEDS]->(:Op {name: 'x.b', dialect: 'x'})", ("x.a", "x.b")),
        ("MATCH (a:Op)-[:HAS_ATTR]->(:Attr {name: 'x.a'})", ()),
        ("MATCH (a:Op) OPTIONAL MATCH (a)-[:FEEDS]->(:Op {name: 'x.b'})", ()),
        ("MATCH (a:Op) WHERE NOT EXISTS { MATCH (a)-[:FEEDS]->(:Op {name: 'x.b'}) }", ()),
        ("MATCH (b:Op {name: 'x.b'}) WITH count(b) AS n MATCH (a:Op)", ()),
    ],
)
def test_a_rule_stops_early_only_for_ops_that_every_match_has(query, names):
    assert footprint_of(Cypher(f"{query} RETURN a.id AS erase")).op_names == names
