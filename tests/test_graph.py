"""What the graph says of a program."""

import pytest
from support import EXAMPLE

import graphstore
from graphstore.engine.schema import EDGES, NODES


def rows(text, query):
    return graphstore.parse(text).query(query).rows()


@pytest.mark.parametrize(
    ("type", "expected"),
    [
        ("tensor<2 x 3xf32>", ("tensor<2x3xf32>", "f32", 2, [2, 3], 24)),
        ("tensor<?x3xbf16>", ("tensor<?x3xbf16>", "bf16", 2, [-1, 3], 0)),
        ("tensor<*xi64>", ("tensor<*xi64>", "i64", -1, [], 0)),
        ("tensor<f8E4M3FN>", ("tensor<f8E4M3FN>", "f8E4M3FN", 0, [], 1)),
        ("tensor<5xi4>", ("tensor<5xi4>", "i4", 1, [5], 3)),
        ("tensor<5xi1>", ("tensor<5xi1>", "i1", 1, [5], 5)),
        ("tensor<2xcomplex<f64>>", ("tensor<2xcomplex<f64>>", "complex<f64>", 1, [2], 32)),
        (
            "tensor<4x!quant.uniform<i8:f32, 0.5:3>>",
            ("tensor<4x!quant.uniform<i8:f32, 0.5:3>>", "!quant.uniform<i8:f32, 0.5:3>", 1, [4], 4),
        ),
        ("tensor<3x!tf_type.qint16>", ("tensor<3x!tf_type.qint16>", "!tf_type.qint16", 1, [3], 6)),
        ("tensor<3x!tf_type<string>>", ("tensor<3x!tf_type.string>", "!tf_type.string", 1, [3], 0)),
        ("memref<2x2xf16, 1>", ("memref<2x2xf16, 1>", "f16", 2, [2, 2], 8)),
        ("!torch.vtensor<[1,?],f32>", ("!torch.vtensor<[1,?],f32>", "f32", 2, [1, -1], 0)),
        ("index", ("index", "index", 0, [], 8)),
        ("!x.token", ("!x.token", "", -1, [], 0)),
    ],
)
def test_value_columns(type, expected):
    assert rows(
        f'%0 = "x.op"() : () -> {type}', "MATCH (v:Value) RETURN v.type, v.dtype, v.rank, v.shape, v.bytes"
    ) == [expected]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ('"gr\\C3\\B6\\C3\\9Fe\\n"', ("größe\n", 0, [])),
        ('@"a b"', ("a b", 0, [])),
        ("#stablehlo<precision HIGH>", ("HIGH", 0, [])),
        ("-7 : i32", ("", -7, [])),
        ("true", ("", 1, [])),
        ("1.5 : f32", ("", 0, [])),
        ("[1, -2, 3 : i32]", ("", 0, [1, -2, 3])),
        ("array<i64: 4, 5>", ("", 0, [4, 5])),
        ("#tf_type.shape<?x8>", ("", 0, [-1, 8])),
        ("dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>", ("", 0, [1, 2, 3, 4])),
        ("dense<6> : tensor<3xi64>", ("", 6, [6, 6, 6])),
        ('dense<"0x0100FFFF"> : tensor<2xi16>', ("", 0, [1, -1])),
        ("dense<1.0> : tensor<2xf32>", ("", 0, [])),
    ],
)
def test_attribute_columns(value, expected):
    assert rows(f'"x.op"() {{a = {value}}} : () -> ()', "MATCH (a:Attr) RETURN a.text, a.int, a.ints") == [expected]


def test_a_large_constant_is_kept_apart_and_compares_by_digest():
    def constant(byte):
        return f'"x.op"() {{value = dense<"0x{byte * 4096}"> : tensor<1024xf32>}} : () -> ()\n'

    store = graphstore.parse(constant("AB") + constant("AB") + constant("CD"))
    assert store.query("MATCH (c:Constant) RETURN count(*)").item() == 2
    values = store.query("MATCH (o:Op)-[:HAS_ATTR]->(a:Attr) RETURN a.value ORDER BY o.pre").to_series()
    assert values[0] == values[1] != values[2]
    assert values.str.len_bytes().max() < 100
    whole = store.query("MATCH (a:Attr), (c:Constant) WHERE a.id = c.id RETURN size(c.value)").to_series()
    assert len(whole) == 2
    assert whole.min() > 8192


@pytest.mark.parametrize(
    ("location", "scope"),
    [
        ('loc(fused["Conv2D:", "stem/conv"])', "stem/conv"),
        ("loc(#fused)", "jit(f)/add"),
        ('loc(callsite("callee"("a.py":1:2) at "caller"))', "callee"),
        ('loc(fused[#file, #type, "later"])', "later"),
        ('loc("a.py":1:2)', ""),
        ("loc(unknown)", ""),
    ],
)
def test_scope(location, scope):
    aliases = '#file = loc("a.py":1:2)\n#type = loc("add:"(#file))\n#name = loc("jit(f)/add"(#file))\n#fused = loc(fused[#type, #name])'
    assert rows(f'"x.op"() : () -> () {location}\n{aliases}', "MATCH (o:Op {name: 'x.op'}) RETURN o.scope") == [
        (scope,)
    ]


def test_op_columns():
    text = """func.func @f() {
      "tf_device.launch"() <{device = "GPU:0"}> ({
        "tf.NoOp"() {device = ""} : () -> ()
        "tf.NoOp"() {device = "CPU:0"} : () -> ()
        tf_device.return
      }) : () -> ()
      return
    }"""
    query = "MATCH (o:Op) RETURN o.dialect, o.func, o.parent, o.position, o.pre, o.last, o.line, o.device ORDER BY o.id"
    assert rows(text, query) == [
        ("builtin", "", -1, 0, 0, 6, 1, ""),
        ("func", "f", 0, 0, 1, 6, 1, ""),
        ("tf_device", "f", 1, 0, 2, 5, 2, "GPU:0"),
        ("tf", "f", 2, 0, 3, 3, 3, "GPU:0"),
        ("tf", "f", 2, 1, 4, 4, 4, "CPU:0"),
        ("tf_device", "f", 2, 2, 5, 5, 5, "GPU:0"),
        ("func", "f", 1, 1, 6, 6, 7, ""),
    ]


def test_derived_edges_see_through_islands():
    text = """func.func @f() {
      tf_executor.graph {
        %a, %c = tf_executor.island wraps "x.a"() : () -> i32
        %b, %d = tf_executor.island { tf_executor.yield %a : i32 }
        %e = tf_executor.island(%c) wraps "x.b"(%b, %a) : (i32, i32) -> ()
        tf_executor.fetch %e : !tf_executor.control
      }
      return
    }"""

    def edges(label, columns="a.name, b.name"):
        return sorted(rows(text, f"MATCH (a:Op)-[e:{label}]->(b:Op) RETURN {columns}"))

    assert edges("FEEDS", "a.name, b.name, e.index") == [("x.a", "x.b", 0), ("x.a", "x.b", 1)]
    assert edges("CONTROLS") == [("x.a", "x.b"), ("x.b", "tf_executor.fetch")]
    assert edges("DEPENDS_ON", "a.line, b.line") == [(3, 3), (4, 3), (5, 3), (5, 4), (6, 5)]


def test_symbols_and_branches():
    text = """module @inner { func.func private @g() }
    func.func private @g()
    func.func @f(%x: i32) {
      "x.op"() {a = [@inner::@g], b = "@f"} : () -> ()
      call @g() : () -> ()
      cf.br ^next(%x : i32)
    ^next(%y: i32):
      return
    }"""
    assert sorted(rows(text, "MATCH (a:Op)-[:REFERS_TO]->(b:Op) RETURN a.line, b.line")) == [(4, 1), (5, 2)]
    assert rows(text, "MATCH (:Op)-[:BRANCHES_TO]->(b:Block)-[:HAS_ARG]->(v:Value) RETURN b.name, v.name") == [
        ("^next", "%y")
    ]


def test_the_graph_holds_no_nulls_and_frames_do():
    store = graphstore.read(EXAMPLE)
    assert not any(store.query(f"MATCH (n:{label}) RETURN n.*").null_count().sum_horizontal().item() for label in NODES)
    tables = store.tables()
    assert list(tables) == [*NODES, *EDGES]
    assert tables["Op"]["device"].null_count() == len(tables["Op"])
    assert tables["Value"].filter(type="tensor<*xf32>").select("rank", "shape", "bytes").row(0) == (None, None, None)
