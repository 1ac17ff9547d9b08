"""Files as people really save them, and text that only real MLIR can read."""

import gzip
import shutil
import subprocess
from importlib.util import find_spec

import pyarrow as pa
import pytest
from support import EXAMPLE, ir

import graphstore
from graphstore import sources
from graphstore.inputs import converted
from graphstore.inputs.tools import installed_tools

TEXT = EXAMPLE.read_bytes()
MLIR_OPT = next((tool.name for tool in installed_tools(bytecode=False) if tool.name.startswith("mlir-opt")), None)
needs_mlir_opt = pytest.mark.skipif(not MLIR_OPT, reason="needs an mlir-opt")
LOADS = """#shift = affine_map<(d0) -> (d0 + 1)>
func.func @f(%buffer: memref<4xf32>, %i: index) -> f32 {
  %j = affine.apply #shift(%i)

  %x = memref.load %buffer[%j] : memref<4xf32>
  return %x : f32
}
"""


def written(folder, name, data):
    (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return folder / name


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("bom.mlir", b"\xef\xbb\xbf" + TEXT),
        ("crlf.mlir", TEXT.replace(b"\n", b"\r\n")),
        ("cr.mlir", TEXT.replace(b"\n", b"\r")),
        ("tabs.mlir", TEXT.replace(b"  ", b"\t")),
        ("unended.mlir", TEXT.rstrip()),
        ("größe und so.mlir", TEXT.replace(b"// A", "// Größe ✓".encode())),
        ("packed.mlir.gz", gzip.compress(TEXT)),
        ("packed.mlir.zst", pa.compress(TEXT, "zstd", asbytes=True)),
    ],
)
def test_a_file_as_saved_reads_as_a_clean_one(tmp_path, name, data):
    store, clean = graphstore.read(written(tmp_path, name, data)), graphstore.read(EXAMPLE)
    assert store.programs == [name.partition(".")[0]]
    assert store.to_mlir() == clean.to_mlir()
    assert store.tables()["Op"]["line"].equals(clean.tables()["Op"]["line"])


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.mlir", TEXT.decode().encode("utf-16"), "UTF-16"),
        ("a.mlir", TEXT.decode().encode("utf-16-le"), "UTF-16"),
        ("a.mlir", b"// caf\xe9\n", "not UTF-8"),
        ("a.mlir", gzip.compress(TEXT), "gzip"),
        ("a.mlir.gz", gzip.compress(TEXT)[:-40], "(?i)truncated"),
        ("a.mlir", TEXT[:700], "ends|never closed|doesn't end"),
        ("a.mlir", b"\x1b[1m" + TEXT, "colour codes"),
        ("a.pb", b"\x0a\x10\x0a\x01x\x12\x0bPlaceholder", "GraphDef"),
        ("a.pbtxt", b'node {\n  name: "x"\n}\n', "GraphDef"),
        ("a.onnx", b"\x08\x08\x12\x07pytorch\x1a\x032.1", "ONNX"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, data, words):
    with pytest.raises(graphstore.Error, match=words):
        graphstore.read(written(tmp_path, name, data))


def test_a_folder_gives_its_programs_and_nothing_else(tmp_path):
    with pytest.raises(graphstore.Error, match="holds no"):
        graphstore.read(tmp_path)
    (tmp_path / "deeper").mkdir()
    for name, data in (
        ("b.mlir", TEXT),
        ("deeper/a.mlir.gz", gzip.compress(TEXT)),
        ("notes.txt", "?"),
        ("._b.mlir", "?"),
    ):
        written(tmp_path, name, data)
    assert graphstore.read(tmp_path).programs == ["b", "a"]
    written(tmp_path, "a.mlir", TEXT)
    with pytest.raises(graphstore.Error, match="would both be the program 'a'"):
        graphstore.read(tmp_path)


def test_a_file_past_the_limit_is_refused_however_it_is_packed(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MOST_BYTES", 1000)
    for name, data in (("a.mlir", TEXT), ("a.mlir.gz", gzip.compress(TEXT))):
        with pytest.raises(graphstore.Error, match="the most that one file can be"):
            graphstore.read(written(tmp_path, name, data))


def test_chunks_are_programs_with_the_lines_of_the_file(tmp_path):
    text = '"x.a"() : () -> ()\n// -----\n// only a comment\n// -----\n"x.b"() : () -> ()\n'
    store = graphstore.read(written(tmp_path, "cases.mlir", text), split=True)
    found = store.query("MATCH (o:Op {dialect: 'x'}) RETURN o.program, o.line ORDER BY o.line")
    assert found.rows() == [("cases-1", 1), ("cases-2", 5)]
    with pytest.raises(graphstore.Error, match=r"cases.mlir:6:1: error"):
        graphstore.read(written(tmp_path, "cases.mlir", text + "}"), split=True)


def test_a_log_of_dumps_is_split_by_pass(tmp_path):
    function = "func.func @f(%a: i32) -> i32 {\n  %0 = call @g(%a) : (i32) -> i32\n  return %0 : i32\n}\n"
    log = f"starting up\n// -----// IR Dump After CSE (cse) //----- //\n{function}\n// -----// IR Dump After Canonicalizer (canonicalize) //----- //\n{function}"
    store = graphstore.read(written(tmp_path, "run.log", log), split=True)
    assert store.programs == ["run-1-cse", "run-2-canonicalize"]
    assert "func.func private @g(i32) -> i32" in store.to_mlir("run-1-cse")


@needs_mlir_opt
@pytest.mark.parametrize("via", [None, f"{MLIR_OPT} --verify-each"])
def test_other_dialects_go_through_real_mlir_and_keep_their_lines(tmp_path, via):
    store = graphstore.read(written(tmp_path, "loads.mlir", LOADS), via=via)
    assert store.query("MATCH (o:Op {name: 'memref.load'}) RETURN o.line").item() == 5
    assert "loc" not in store.to_mlir()
    assert "map = #map" in store.to_mlir()


@needs_mlir_opt
def test_bytecode_reads_as_its_text(tmp_path):
    source = written(tmp_path, "loads.mlir", LOADS)
    subprocess.run([shutil.which(MLIR_OPT), source, "--emit-bytecode", "-o", tmp_path / "loads.mlirbc"], check=True)
    assert graphstore.read(tmp_path / "loads.mlirbc").stats().equals(graphstore.read(source).stats())


@needs_mlir_opt
def test_the_tools_complaint_is_passed_on(tmp_path):
    with pytest.raises(graphstore.Error, match=r"says: .*loads.mlir:5:"):
        graphstore.read(written(tmp_path, "loads.mlir", LOADS.replace("[%j]", "[%nothing]")))


def test_an_op_that_no_tool_knows_is_named_in_place():
    with pytest.raises(graphstore.Error, match=r"<main>:2:6: error: nothing installed can read .*'nobody.knows'"):
        graphstore.parse("\n%0 = nobody.knows : i32")


def test_without_a_tool_the_error_names_the_op_and_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setattr(converted, "installed_tools", lambda bytecode: [])
    with pytest.raises(
        graphstore.Error, match=r"loads.mlir:3:8: error: .*'affine.apply'.*pip install iree-base-compiler"
    ):
        graphstore.read(written(tmp_path, "loads.mlir", LOADS))
    with pytest.raises(graphstore.Error, match="no program 'no-such-opt'"):
        graphstore.read(EXAMPLE, via="no-such-opt --flag")


@pytest.mark.skipif(not find_spec("jax"), reason="needs jax")
def test_a_jax_export_arrives_as_stablehlo(tmp_path):
    import jax

    exported = jax.export.export(jax.jit(lambda x: jax.numpy.tanh(x) * 2))(jax.ShapeDtypeStruct((3,), "float32"))
    bytecode = graphstore.read(written(tmp_path, "f.mlirbc", exported.mlir_module_serialized))
    assert {"stablehlo.tanh", "stablehlo.multiply"} <= set(bytecode.stats()["name"])
    whole = graphstore.read(written(tmp_path, "f.exported", bytes(exported.serialize())))
    assert ir(whole.to_mlir()) == ir(bytecode.to_mlir())
