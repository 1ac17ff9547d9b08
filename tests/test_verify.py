import pytest
from support import by_reference, cases, needs_shared

from graphstore.verify.tf_types import broadcastable


@needs_shared
@pytest.mark.parametrize("case", [case for case in cases("invalid") if case.values[0].file.startswith("tf_")])
def test_the_reference_refuses_it_too(case):
    assert by_reference(case.input) is None


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("tensor<4x1xf32>", "tensor<3xf32>", True),
        ("tensor<?xf32>", "tensor<3xf32>", True),
        ("tensor<*xf16>", "tensor<3x!tf_type.halfref>", True),
        ("tensor<!tf_type.resource>", "tensor<!tf_type.resource<tensor<f32>>>", True),
        ("tensor<!tf_type.resource<tensor<i32>>>", "tensor<!tf_type.resource<tensor<f32>>>", False),
        ("tensor<4xf32>", "tensor<3xf32>", False),
        ("f32", "f32", False),
    ],
)
def test_which_types_a_node_can_pass_on(first, second, expected):
    assert broadcastable(first, second) is broadcastable(second, first) is expected
