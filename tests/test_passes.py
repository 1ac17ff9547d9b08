import pytest
from support import by_reference, cases, ir, needs_shared, transformed

import graphstore
from graphstore.engine import narrowing
from graphstore.pipelines.catalogue import pass_names

CASES = cases("passes")


@pytest.mark.parametrize("least_narrowed", [narrowing.LEAST_OPS, 0], ids=["as_small", "as_large"])
@pytest.mark.parametrize("case", CASES)
def test_fixture(case, least_narrowed, monkeypatch):
    monkeypatch.setattr(narrowing, "LEAST_OPS", least_narrowed)
    store = graphstore.parse(case.input)
    before = store.to_mlir()
    if case.error:
        with pytest.raises(graphstore.Error) as raised:
            store.transform(case.pipeline)
        case.check_error(raised.value)
    else:
        store.transform(case.pipeline)
    if case.expected is None:
        assert store.to_mlir() == before
    else:
        assert ir(store.to_mlir()) == ir(case.expected) != ir(before)


@needs_shared
@pytest.mark.parametrize("case", [case for case in CASES if "// ours alone" not in case.values[0].input])
def test_fixture_agrees_with_the_reference(case):
    ours = None if case.error else by_reference(transformed(case.input, case.pipeline))
    assert ours == by_reference(case.input, case.pipeline)
    assert ours or case.error


def test_every_pass_has_fixtures():
    assert set(pass_names()) <= {case.values[0].file for case in CASES}
