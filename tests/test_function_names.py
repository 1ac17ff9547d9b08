"""The names of the functions made from regions, which depend on locations. Fixtures have none."""

import re

import pytest
from support import SHARED, by_reference, transformed

PASS = "tf-region-control-flow-to-functional"
PROGRAM = """
#named = loc("scope/case@f")
func.func @f(%i: tensor<i32>) {{
  "tf.CaseRegion"(%i) <{{is_stateless = true}}> ({{ "tf.Yield"() : () -> () }}) : (tensor<i32>) -> () loc({})
  return
}}
"""


@pytest.mark.parametrize(
    ("location", "stem"),
    [
        ('fused["Case:", #named]', "scope/case"),
        ('callsite("callee" at "caller")', "callee"),
        ('fused<"note">["a"("inner"), "f.py":1:2, unknown]', "a;"),
        ('"f.py":1:2', "tf.CaseRegion"),
    ],
)
def test_a_function_is_named_after_its_op(location, stem):
    text = PROGRAM.format(location)
    outputs = [transformed(text, PASS), *([by_reference(text, PASS)] if SHARED.is_dir() else [])]
    assert {re.search(r'branches = \[@"?([^"\]]*)', output)[1] for output in outputs} == {f"{stem}_branch0"}
