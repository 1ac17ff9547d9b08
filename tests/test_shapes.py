"""Statements that differ only in the sizes of their tensors share one parse and one rendering."""

import re

import pytest
from random_text import SAMPLES
from support import tables_of, text_of

import graphstore
from graphstore.sources import Source
from graphstore.syntax import masks
from graphstore.syntax.distinct import Kinds
from graphstore.syntax.families import families
from graphstore.syntax.outline import Outline


def function(lines):
    return "func.func @f(%p: tensor<i1>) {\n" + "".join(lines) + "  return\n}\n"


def test_a_thousand_sizes_are_parsed_and_rendered_as_a_few():
    text = function(
        f"  %a{n} = stablehlo.constant dense<1> : tensor<{n}x2xi32>\n"
        f"  %b{n} = stablehlo.convert %a{n} : (tensor<{n}x2xi32>) -> tensor<{n}x2xf32>\n"
        f"  %c{n} = stablehlo.abs %b{n} : {f'tensor<{n}x2xf32>' if n % 2 else f'(tensor<{n}x2xf32>) -> tensor<?x{n}xf32>'}\n"
        f"  %d{n} = arith.cmpf olt, %b{n}, %b{n} : tensor<{n}x2xf32>\n"
        f'  "x.use"(%d{n}) : (tensor<{n}x2xi1>) -> ()\n'
        for n in range(1, 1000)
    )
    tables = tables_of(text)
    assert len(Outline(Source.of_text("main", text)).pieces) < 20
    assert families(Kinds.of(tables), wrapped=True)[0].max() < 20
    assert "".join(text.split()) in "".join(text_of(tables).split())


def test_a_size_in_an_attribute_or_a_nested_type_stays_its_own():
    text = function(
        f'  %a{n} = "x.make"() : () -> tuple<tensor<1xf32>>\n'
        f"  %b{n} = stablehlo.get_tuple_element %a{n}[0] : (tuple<tensor<1xf32>>) -> tensor<{n}xf32>\n"
        f"  %c{n} = mhlo.reduce(%b{n} init: %b{n}) applies mhlo.add across dimensions = [0] : (tensor<{n}xf32>, tensor<{n}xf32>) -> tensor<f32>\n"
        f'  %d{n} = stablehlo.custom_call @g() {{"tensor<1xf32>"}} : () -> tensor<{n}xf32>\n'
        for n in range(1, 100)
    )
    assert "".join(text.split()) in "".join(graphstore.parse(text).to_mlir().split())


def test_one_wrong_size_among_many_is_found():
    island = '    %a{0}, %c{0} = "tf_executor.island"() ({{\n      %0 = "x.make"() : () -> tensor<{0}xf32>\n      tf_executor.yield %0 : tensor<{0}xf32>\n    }}) : () -> (tensor<{1}xf32>, !tf_executor.control)\n'
    islands = (island.format(n, n + (n == 70)).replace("\n     ", "").replace("\n    }", " }") for n in range(1, 100))
    with pytest.raises(graphstore.Error, match="has tensor<71xf32> as data result 0"):
        graphstore.parse(function(["  tf_executor.graph {\n", *islands, "  }\n"]))


@pytest.mark.parametrize("text", SAMPLES, ids=range(len(SAMPLES)))
def test_sharing_changes_no_text(text, monkeypatch):
    """Each sample stands beside a copy with other sizes, whose lines take the templates of its own."""
    if not re.search(r"^[#!]|\{-#", text, re.MULTILINE):
        resized = re.sub(r"tensor<([0-9]+)x", r"tensor<1\1x", text)
        text = f"module {{\n{text}\n}}\nmodule {{\n{resized}\n}}\n"

    def outcome():
        try:
            tables = tables_of(text)
        except graphstore.Error as error:
            return str(error)
        return text_of(tables), text_of(tables, generic=True)

    monkeypatch.setattr(masks, "_LEAST_VARIANTS", 1 << 30)
    apart = outcome()
    monkeypatch.setattr(masks, "_LEAST_VARIANTS", 1)
    assert outcome() == apart
