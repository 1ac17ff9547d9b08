import graphstore
from graphstore.pipelines.parsing import parse_pipeline

V2 = "tf-dialect-to-executor-v2"


def test_a_named_pipeline_is_reported_pass_by_pass():
    reports = graphstore.parse("func.func @f() { return }").transform(V2)
    assert [report.name for report in reports][1:3] == [
        "tf-functional-to-executor-conversion",
        "tf-executor-split-into-island-per-op",
    ]


def test_a_named_pipeline_runs_where_it_is_nested():
    stages = parse_pipeline(f"builtin.module(builtin.module({V2}))")
    assert [stage.path for stage in stages[:2]] == [("builtin.module",), ("builtin.module", "func.func")]
