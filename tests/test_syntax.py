"""In these fixtures the input is custom syntax as MLIR prints it, and the expected text is its generic form."""

import functools
import re

import pyarrow as pa
import pytest
from support import SHARED, by_reference, cases, ir, needs_shared, tables_of, text_of

import graphstore
from graphstore.sources import Source
from graphstore.syntax.distinct import Kinds
from graphstore.syntax.outline import Outline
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


NESTED = {
    "arrays": lambda depth: '"a.b"() {a = ' + "[" * depth + "]" * depth + "} : () -> ()",
    "dictionaries": lambda depth: "func.func private @f() attributes " + "{a = " * depth + "true" + "}" * depth,
    "types": lambda depth: '%0 = "a.b"() : () -> ' + "tuple<tensor<2x" * (depth // 2) + "i1" + ">" * depth,
    "locations": lambda depth: '"a.b"() : () -> () loc(' + '"a"(' * depth + "unknown" + ")" * depth + ")",
    "regions": lambda depth: "%c = arith.constant true\n" + "scf.if %c {\n" * depth + "}\n" * depth,
}


@pytest.mark.parametrize("nested", NESTED.values(), ids=NESTED)
def test_deep_nesting_works_up_to_a_limit(nested):
    assert "".join(nested(1000).split()) in "".join(graphstore.parse(nested(1000)).to_mlir().split())
    with pytest.raises(graphstore.Error, match="nested more than"):
        graphstore.parse(nested(20_000))


@pytest.mark.parametrize("terminator", ["scf.yield {note}", 'scf.yield loc("a.py":1:2)'])
def test_a_terminator_that_says_more_than_the_implied_one_is_printed(terminator):
    assert terminator in graphstore.parse(f"%c = arith.constant true scf.if %c {{ {terminator} }}").to_mlir()


def without_location_aliases(text):
    aliases = dict(re.findall(r"^(#loc\d*) = loc\((.*)\)\n", text, re.MULTILINE))

    @functools.cache
    def expanded(part):
        return re.sub(r"#loc\d*", lambda alias: expanded(aliases[alias[0]]), part)

    return expanded(re.sub(r"^#loc.*\n", "", text, flags=re.MULTILINE))


@needs_shared
@pytest.mark.parametrize("name", ["decode_loop", "gpt2_train_sharded", "resnet18_infer_debug"])
def test_what_jax_printed_is_the_same_ir_as_its_generic_twin(name):
    custom, generic = (
        pa.input_stream(SHARED / "programs" / f"jax_{name}{suffix}.mlir.zst").read().decode()
        for suffix in ("", ".generic")
    )
    assert graphstore.parse(custom).to_mlir().strip() == custom.strip()
    assert without_location_aliases(ir(custom)) == without_location_aliases(ir(generic))


@pytest.mark.parametrize(
    ("written", "held"),
    [
        ("dense<[[1.0, 1.], [10.0e-1, 1.00]]> : tensor<2x2xf32>", "dense<1.000000e+00> : tensor<2x2xf32>"),
        ("dense< [7] > : tensor<1xi32>", "dense<7> : tensor<1xi32>"),
        ("dense<[0.5, -0.0]> : vector<2xf16>", "dense<[5.000000e-01, -0.000000e+00]> : vector<2xf16>"),
        ("dense<[0.0, -0.0]> : tensor<2xf32>", "dense<[0.000000e+00, -0.000000e+00]> : tensor<2xf32>"),
        ("[3 : i64, -4 : i32, 0x10 : index, 2.5]", "[3, -4 : i32, 16 : index, 2.500000e+00]"),
        *[(text, text) for text in ("dense<1.015625> : tensor<f32>", "0.69999999999999996 : f64")],
    ],
)
def test_constants_are_spelled_as_mlir_prints_them(written, held):
    assert f"{{a = {held}}}" in graphstore.parse(f'"a.b"() {{a = {written}}} : () -> ()').to_mlir()


def test_lines_that_differ_only_in_literals_are_parsed_and_printed_once():
    lines = [
        f'%a{n} = arith.constant {{id = {n} : i64, name = "n{n}"}} {n * 7} : i32\n'
        f"%b{n} = stablehlo.constant dense<[{n}, 0]> : tensor<2xi32>\n"
        for n in range(1, 300)
    ]
    text = "".join(lines)
    tables = tables_of(text)
    assert len(Outline(Source.of_text("main", text)).pieces) < 10
    assert Kinds.of(tables).outline.max() < 5
    assert "".join(text.split()) in "".join(text_of(tables).split())


@pytest.mark.parametrize(
    "parameter",
    [
        '{x.a = 1 : i32, x.b = "x, y = z}"}',
        '{x.b = "a = ", x.a = true}',
        "{x.a = 007 : i64}",
        '{x.a = "\\41"} loc("here")',
        "{x.a = false} loc(unknown)",
        "{}",
    ],
)
def test_a_parameter_reads_the_same_in_a_long_list_as_spaced_out(parameter):
    def function(comma):
        listed = comma.join(f"%x{n}: tensor<{n}xf32> {parameter}" for n in range(4))
        return f"func.func @f({listed}) {{\n  return\n}}"

    assert ir(function(", ")) == ir(function(" ,  "))


def test_a_key_that_a_parameter_repeats_is_refused():
    with pytest.raises(graphstore.Error, match="twice"):
        graphstore.parse("func.func private @f(tensor<f32> {a = true, a = true}, tensor<f32>)")


def test_ops_that_differ_in_their_sizes_each_print_as_their_syntax_allows():
    text = """func.func @f(%a: tensor<2xf32>, %b: tensor<3xf32>) {
      %0 = "arith.negf"(%a) : (tensor<2xf32>) -> tensor<2xf32>
      %1 = "arith.negf"(%b) : (tensor<3xf32>) -> tensor<3xf32>
      %2 = "arith.negf"(%b) : (tensor<3xf32>) -> tensor<2xf32>
      return
    }"""
    printed = graphstore.parse(text).to_mlir()
    assert "%1 = arith.negf %b : tensor<3xf32>" in printed
    assert '%2 = "arith.negf"' in printed
