import pytest

import graphstore
from graphstore.pipelines.parsing import parse_pipeline

PRUNE = "tf-executor-graph-pruning"


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("", []),
        (f"{PRUNE}, topological-sort", [("func.func",), ()]),
        (f"builtin.module(func.func({PRUNE},topological-sort))", [("func.func",), ("func.func",)]),
        (f"topological-sort,builtin.module({PRUNE})", [(), ("builtin.module", "func.func")]),
        (f"any({PRUNE},topological-sort)", [("func.func",), ("any",)]),
    ],
)
def test_each_pass_is_nested_as_it_needs(text, paths):
    assert [stage.path for stage in parse_pipeline(text)] == paths


@pytest.mark.parametrize("written", ["a.b,c.d", "{a.b, c.d}", '"a.b",c.d'])
def test_a_list_option(written):
    [stage] = parse_pipeline(f"{PRUNE}{{ops-to-preserve={written}}}")
    assert stage.transform.ops_to_preserve == ("a.b", "c.d")


@pytest.mark.parametrize(
    ("text", "words", "column"),
    [
        ("tf-executor-graph-prunning", f"did you mean '{PRUNE}'?", 1),
        (f"{PRUNE}{{keep=1}}", "it has ops-to-preserve", 27),
        ("tf-launch-to-device-attribute{legacy-graph-export=maybe}", "true or false", 31),
        (f"tf_executor.graph({PRUNE})", "runs on 'func.func'", 19),
        ("func.func(topological-sort", "expected ',' or ')'", 27),
        ("topological-sort,", "expected the name of a pass", 18),
    ],
)
def test_a_mistake_is_shown_in_place(text, words, column):
    with pytest.raises(graphstore.Error) as raised:
        parse_pipeline(text)
    assert words in raised.value.message
    assert raised.value.place.column == column
