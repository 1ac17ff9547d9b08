"""In these fixtures the input is custom syntax as MLIR prints it, and the expected text is its generic form."""

import pytest
from support import by_reference, cases, ir, needs_shared

import graphstore
from graphstore.sources import Source
from graphstore.syntax.reader import read
from graphstore.syntax.scanner import UnknownSyntax

CASES = cases("syntax")


@pytest.mark.parametrize("case", CASES)
def test_prints_as_it_was_written(case):
    assert graphstore.parse(case.input).to_mlir().strip() == case.input.strip()


@pytest.mark.parametrize("case", [case for case in CASES if case.values[0].expected])
def test_custom_and_generic_form_are_the_same_ir(case):
    assert ir(case.input) == ir(case.expected) == ir(graphstore.parse(case.expected).to_mlir())


@needs_shared
@pytest.mark.parametrize("case", [case for case in CASES if "not in the reference" not in case.values[0].title])
def test_the_reference_reads_both_forms_alike(case):
    theirs = by_reference(case.input)
    assert theirs
    assert by_reference(graphstore.parse(case.input).to_mlir(generic=True)) == theirs


@pytest.mark.parametrize("case", cases("invalid"))
def test_bad_input_is_refused_at_its_place(case):
    with pytest.raises(graphstore.Error) as raised:
        graphstore.parse(case.input)
    case.check_error(raised.value)
    assert raised.value.place.text == case.input.split("\n")[raised.value.place.line - 1]


def test_an_unknown_custom_syntax_names_its_op():
    with pytest.raises(UnknownSyntax) as raised:
        read(Source.of_text("main", "%0 = toy.frobnicate 3 : i32"))
    assert raised.value.op == "toy.frobnicate"
