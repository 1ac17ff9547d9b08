"""Drawings, as Graphviz understands them."""

import dataclasses
import json
import shutil
import subprocess
from xml.etree import ElementTree

import polars as pl
import pytest
from support import EXAMPLE, ROOT, SHARED, chain, command, needs_shared

import graphstore
from graphstore import queries

pytestmark = pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
SVG = "{http://www.w3.org/2000/svg}"
CONV = "MATCH (o:Op {name: 'tf.Conv2D'})"
REGIONS = """
func.func @main(%n: index, %x: f32) -> f32 {
  %sum = scf.for %i = %n to %n step %n iter_args(%a = %x) -> f32 {
    %b = func.call @twice(%a) : (f32) -> f32
    scf.yield %b : f32
  }
  return %sum : f32
}
func.func @twice(%y: f32) -> f32 {
  cf.br ^next
^next:
  %z = arith.addf %y, %y : f32
  return %z : f32
}
"""


@pytest.fixture(scope="module")
def store():
    return graphstore.read(EXAMPLE)


class Picture:
    def __init__(self, drawing):
        graph = json.loads(subprocess.run(["dot", "-Tjson"], input=drawing.dot.encode(), capture_output=True, check=True).stdout)  # fmt: skip
        objects = graph.get("objects", [])
        texts = [[part["text"] for part in each["_ldraw_"] if "text" in part] for each in objects]
        nodes = [place for place, each in enumerate(objects) if not each["name"].startswith("cluster")]
        self.nodes = sorted(texts[node][0] for node in nodes)
        self.notes = {texts[node][0]: texts[node][-1] for node in nodes}
        self.marked = [texts[node][0] for node in nodes if "penwidth" in objects[node]]
        self.edges = {(texts[e["tail"]][0], texts[e["head"]][0], e["style"]) for e in graph.get("edges", [])}
        self.clusters = {
            text[0]: sorted(texts[node][0] for node in each["nodes"])
            for text, each in zip(texts, objects, strict=True)
            if "nodes" in each
        }


def layered(blocks, length):
    """A chain, in scopes two deep."""
    lines = chain(blocks * length).splitlines()
    for step in range(blocks * length):
        lines[2 + step] += f' loc("stage{step // length // 4}/block{step // length}/step")'
    return graphstore.parse("\n".join(lines))


def test_a_whole_program_by_scope(store):
    picture = Picture(store.draw())
    assert picture.clusters["loss"] == ["tf.L2Loss", "tf.Square"]
    assert {("%image", "tf.Identity", "solid"), ("tf.Conv2D", "tf.FusedBatchNormV3", "solid")} <= picture.edges
    assert picture.notes["tf.Conv2D"] == "1x32x32x8xf32 · line 6"
    assert "tf_executor.island" not in picture.nodes
    assert Picture(store.draw(cluster="none")).clusters == {}


def test_regions_calls_and_branches():
    picture = Picture(graphstore.parse(REGIONS).draw())
    assert picture.clusters["scf.for"] == ["%a", "func.call @twice", "scf.for", "scf.yield"]
    assert picture.clusters["@twice"] == ["%y", "arith.addf", "cf.br", "func.return"]
    returns = {("scf.yield", "scf.for", "dotted"), ("func.return", "func.call @twice", "dotted")}
    assert {*returns, ("cf.br", "arith.addf", "dashed")} <= picture.edges


def test_control_edges_are_dashed():
    zoo = graphstore.read(ROOT / "tests" / "fixtures" / "queries" / "zoo.mlir")
    picture = Picture(zoo.draw("MATCH (f:Op {name: 'func.func', func: 'executor'}) RETURN f", cluster="region"))
    assert ("tf.AssignVariableOp", "tf_executor.fetch", "dashed") in picture.edges
    assert picture.clusters["tf_executor.island"] == ["tf.Identity", "tf.Where"]
    assert "tf.MatMul" not in picture.nodes


@pytest.mark.parametrize(
    "query",
    [
        f"{CONV}-[:FEEDS]->(n:Op) RETURN o, n",
        f"{CONV}-[:FEEDS]->(n:Op)-[:DEFINES]->(v:Value) RETURN o.id, n.id AS next, v.id AS id, v, o.line",
        f"{CONV}-[:FEEDS]->(n:Op) RETURN [o.id, n.id]",
        f"{CONV}-[:FEEDS]->(n:Op) RETURN collect(o), collect(DISTINCT n.id)",
        "MATCH p = (:Op {name: 'tf.Conv2D'})-[:FEEDS]->(:Op) RETURN p",
        "MATCH (o:Op) WHERE o.line IN [6, 7] RETURN o.program AS program, o.line AS line",
    ],
)
def test_the_ways_that_a_query_names_ops(store, query):
    assert Picture(store.draw(query)).nodes == ["%filter", "%statistic", "tf.Conv2D", "tf.FusedBatchNormV3"]


def test_a_frame_and_what_is_around_it(store):
    picture = Picture(store.draw(store.query(f"{CONV} RETURN o.id AS id"), around=1, most=3))
    assert (picture.nodes, picture.marked) == (["tf.Conv2D", "tf.FusedBatchNormV3", "tf.Identity"], ["tf.Conv2D"])
    assert Picture(store.draw(pl.DataFrame({"id": [10_000]}))).nodes == []


def test_a_slice_has_its_seed_marked(store):
    picture = Picture(store.draw(store.slice(f"{CONV} RETURN o")))
    assert (picture.nodes, picture.marked) == (["%filter", "%image", "tf.Conv2D", "tf.Identity"], ["tf.Conv2D"])
    forward = command("draw", EXAMPLE, "conv-batchnorm-relu", "--slice", "forward").stdout
    assert ("tf.Relu" in forward, "tf.Identity" in forward) == (True, False)
    assert command("draw", EXAMPLE, "--slice", "forward").returncode == 2


def test_every_named_query_about_ops_can_be_drawn():
    zoo = graphstore.read(ROOT / "tests" / "fixtures" / "queries" / "zoo.mlir")
    for name in set(queries.pack()) - {"programs"}:
        assert Picture(zoo.draw(name)).nodes, name


def test_a_large_graph_is_folded_as_finely_as_fits():
    store = layered(blocks=8, length=500)
    fine, coarse = Picture(store.draw()), Picture(store.draw(most=5))
    assert (fine.clusters["stage1"], fine.clusters["block7"]) == (4 * ["x.step"], ["x.step"])
    blocks = Picture(store.draw(depth=2))
    assert blocks.clusters["stage1"] == ["block4", "block5", "block6", "block7"]
    assert (blocks.notes["block3"], ("block3", "block4", "solid") in blocks.edges) == ("500 ops", True)
    assert coarse.nodes == ["func.return", "stage0", "stage1", "x.start"]
    assert Picture(store.draw(depth=1)).nodes == coarse.nodes


def test_without_scopes_it_is_folded_by_name_and_says_what_it_leaves_out():
    store = graphstore.parse(chain(1000))
    assert Picture(store.draw()).notes == {"x.start": "1 op", "x.step": "1,000 ops", "func.return": "1 op"}
    assert Picture(store.draw(most=1)).nodes == ["x.step"]
    assert "the largest 1 of 3 groups" in store.draw(most=1).dot


@pytest.mark.parametrize("depth", [None, 2])
@pytest.mark.parametrize("name", ['a"]; b -> c [x="', "<script>&amp;&#65;&x", "\\N\\G\\n\\", "é{a|b}>", "]]>--"])
def test_names_stay_text(name, depth):
    quoted = "".join(f"\\{byte:02X}" for byte in name.encode())
    text = f'%0 = "x.{quoted}"() : () -> i32 loc("{quoted}/{quoted}")\n"x.use"(%0) : (i32) -> ()'
    root = ElementTree.fromstring(graphstore.parse(text, name).draw(depth=depth).svg())
    texts = [element.text for element in root.iter(f"{SVG}text")]
    assert name in texts
    assert any(text.startswith("x.") and text != "x.use" for text in texts)
    assert {element.tag.removeprefix(SVG) for element in root.iter()} <= {"svg", "g", "title", "a", "text", "path", "polygon"}  # fmt: skip
    assert sum(group.get("class") == "node" for group in root.iter(f"{SVG}g")) == 2
    assert not any("href" in key for element in root.iter() for key in element.attrib)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ops": "MATCH (v:Value) RETURN v.id"}, "must return ops"),
        ({"program": "other"}, "no program 'other'"),
        ({"cluster": "device"}, "can't cluster by 'device'"),
        ({"most": 0}, "at least 1"),
        ({"parameters": {"a": 1}}, "need a query"),
    ],
)
def test_bad_requests(store, arguments, message):
    with pytest.raises(graphstore.Error, match=message):
        store.draw(**arguments)


def test_graphviz_absent_or_too_slow(store, tmp_path, monkeypatch):
    drawing = store.draw()
    with pytest.raises(graphstore.Error, match="was stopped"):
        dataclasses.replace(drawing, timeout=1e-6).svg()
    with pytest.raises(graphstore.Error, match="can't draw as 'gif'"):
        drawing.save(tmp_path / "a.gif")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(graphstore.Error, match="install Graphviz"):
        drawing.save(tmp_path / "a.svg")
    drawing.save(tmp_path / "a.dot")
    assert ([path.name for path in tmp_path.iterdir()], drawing._repr_svg_()) == (["a.dot"], None)


def test_the_command(store, tmp_path):
    assert command("draw", EXAMPLE, "conv-batchnorm-relu", "--around", "1").stdout == store.draw("conv-batchnorm-relu", around=1).dot  # fmt: skip
    assert command("draw", EXAMPLE, "--across", "-o", tmp_path / "a.png").returncode == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_in_a_notebook(store):
    assert "tf.Conv2D" in store.draw()._repr_svg_()
    shown = ElementTree.fromstring(graphstore.parse(chain(1500, "x.<b>"), "<i>")._repr_html_())
    assert [cell.text for cell in shown.iter("td")] == ["<i>", "1,504", "1", "x.<b> (1500), x.start (1)"]


@needs_shared
@pytest.mark.parametrize("name", ["jax_gpt6_train_debug", "tf_v1_resnet50_debug", "tf_v1_rnn_logits", "cf_resnet18"])
def test_real_programs(name):
    store = graphstore.read(SHARED / "programs" / f"{name}.generic.mlir.zst")
    assert 10 < len(Picture(store.draw()).nodes) <= 150
    assert len(Picture(store.draw("fan-out", {"top": 1}, around=1)).marked) == 1
