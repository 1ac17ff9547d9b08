"""`stats`: counts, bytes and FLOPs."""

import json

import pytest
from support import EXAMPLE, command

import graphstore

T = "tensor<4x8xf32>"
S = "tensor<i32>"


def costs(text, by="name", **options):
    rows = graphstore.parse(text).stats(by, costs=True, **options).iter_rows(named=True)
    return {row["name"]: row for row in rows}


def flops(text):
    return costs(text, "program")["main"]["flops"]


def function(body, arguments=f"%x: {T}", name="@main"):
    return f"func.func {name}({arguments}) {{\n{body}\nreturn\n}}\n"


def jax_programs():
    import jax
    from jax import lax
    from jax import numpy as jnp

    x, image, kernel = jnp.ones((8, 10)), jnp.ones((2, 4, 9, 11)), jnp.ones((6, 4, 3, 2))

    def mlp(w, x):
        return jax.nn.log_softmax(jax.nn.relu(jax.nn.relu(x @ w) @ w.T)).sum()

    def strided(image, kernel):
        return lax.conv(image, kernel, (2, 3), "SAME").sum()

    def dilated(image, kernel):
        return lax.conv_general_dilated(image, kernel, (2, 1), [(3, -1), (0, 4)], (3, 2), (2, 3))

    def grouped(image, kernel):
        return lax.conv_general_dilated(image, kernel[:, :2], (1, 1), "VALID", feature_group_count=2)

    def pooled(x):
        return lax.reduce_window(x, -jnp.inf, lax.max, (2, 3), (2, 1), "VALID").sum()

    return {
        "training": (jax.value_and_grad(mlp), jnp.ones((10, 7)), x),
        "batched dot": (lambda a: jnp.einsum("bhqd,bhkd->bhqk", a, a), image),
        "convolution's gradients": (jax.value_and_grad(strided, (0, 1)), image, kernel),
        "dilated": (dilated, image, kernel),
        "grouped": (grouped, image, kernel),
        "pooling": (jax.value_and_grad(pooled), x),
        "argmax": (lambda x: x.argmax(1), x),
        "sort": (lax.sort, x),
        "scatter": (lambda x, i: x.at[i].add(1.0, mode="promise_in_bounds"), x, jnp.array([1, 2])),
        "choice": (lambda p, x: lax.cond(p, lambda x: x + x * x, lambda x: -x, x), True, x),
    }


@pytest.mark.parametrize(
    "name",
    ["training", "batched dot", "convolution's gradients", "dilated", "grouped", "pooling", "argmax", "sort", "scatter", "choice"],
)  # fmt: skip
def test_flops_are_xlas(name):
    jax = pytest.importorskip("jax")
    program, *arguments = jax_programs()[name]
    lowered = jax.jit(program).lower(*arguments)
    analysis = lowered.cost_analysis()
    assert flops(lowered.as_text()) == analysis["flops"] + analysis.get("transcendentals", 0)


def test_a_scan_costs_its_length_times_its_body():
    jax = pytest.importorskip("jax")
    w = jax.numpy.ones((8, 8))
    scan = jax.jit(lambda w: jax.lax.scan(lambda x, _: (x @ w, None), w, length=13)[0])
    assert costs(scan.lower(w).as_text())["stablehlo.dot_general"]["flops"] == 13 * 2 * 8**3


SAME = 'padding = "SAME", strides = [1, 1, 1, 1]'
IMAGE, FILTER, OUTPUT, SIZES = "tensor<1x4x4x2xf32>", "tensor<3x3x2x5xf32>", "tensor<1x4x4x5xf32>", "tensor<4xi32>"


# Along each axis, a kernel of 3 meets 4 elements 2 + 3 + 3 + 2 times.
@pytest.mark.parametrize(
    ("op", "attributes", "operands", "result", "expected"),
    [
        ("tf.MatMul", "transpose_a = true", [T, "tensor<4x3xf32>"], "tensor<8x3xf32>", 2 * 8 * 3 * 4),
        ("tf.BatchMatMulV2", "", ["tensor<5x4x8xf32>", "tensor<8x3xf32>"], "tensor<5x4x3xf32>", 2 * 5 * 4 * 3 * 8),
        ("tf.Einsum", 'equation = "...d,dk->...k"', [T, "tensor<8x3xf32>"], "tensor<4x3xf32>", 2 * 4 * 3 * 8),
        ("tf.Conv2D", SAME, [IMAGE, FILTER], OUTPUT, 2 * 100 * 2 * 5),
        ("tf.Conv2D", SAME + ', data_format = "NCHW"', ["tensor<1x2x4x4xf32>", FILTER], "tensor<1x5x4x4xf32>", 2000),
        ("tf.Conv2DBackpropInput", SAME, [SIZES, FILTER, OUTPUT], IMAGE, 2000),
        ("tf.Conv2DBackpropFilter", SAME, [IMAGE, SIZES, OUTPUT], FILTER, 2000),
        ("tf.DepthwiseConv2dNative", SAME, [IMAGE, FILTER], "tensor<1x4x4x10xf32>", 2000),
        ("tf.Sum", "", [T, S], "tensor<4xf32>", 28),
        ("tf.AddN", "", [T, T, T], T, 64),
        ("tf.Relu", "", [T], T, 32),
        ("tf.Reshape", "", ["tensor<*xf32>", SIZES], "tensor<*xf32>", 0),
        ("tf.Relu", "", ["tensor<?xf32>"], "tensor<?xf32>", None),
        ("tf.MatMul", "", ["tensor<*xf32>", T], T, None),
        ("tf.Conv2D", SAME, [T, T], T, None),
        ("my.op", "", [T], T, None),
    ],
)
def test_one_op(op, attributes, operands, result, expected):
    names = [f"%a{n}" for n in range(len(operands))]
    statement = f'%r = "{op}"({", ".join(names)}) {{{attributes}}} : ({", ".join(operands)}) -> {result}'
    row = costs(function(statement, ", ".join(map("{}: {}".format, names, operands))))[op]
    assert (row["flops"], row["uncosted"], row["line"]) == (expected, expected is None, 2)


def test_unknown_is_null_beside_what_is_known():
    body = f"%a = stablehlo.abs %x : {T}\n%b = stablehlo.abs %y : tensor<?xf32>"
    row = costs(function(body, f"%x: {T}, %y: tensor<?xf32>"))["stablehlo.abs"]
    assert list(row.values()) == ["stablehlo.abs", 2, None, None, 128, 32, 1, 1, "main", 2]


def calling(callee, times):
    return f"func.call @{callee}(%x) : ({T}) -> ()\n" * times


def test_a_callee_counts_once_for_each_call():
    leaf = function(f"%a = stablehlo.abs %x : {T}", name="private @f0")
    levels = "".join(function(calling(f"f{n}", 2), name=f"private @f{n + 1}") for n in range(40))
    unused = function(f"%a = stablehlo.abs %x : {T}", name="private @unused")
    rows = costs(leaf + levels + unused + function(calling("f40", 3)), "func")
    assert (rows["f0"]["flops"], rows["f0"]["bytes"], rows["unused"]["flops"]) == (32 * 3 * 2**40, 128, 0)


def test_recursion_and_declarations_are_unknown():
    recursive = function(f"%a = stablehlo.abs %x : {T}\n" + calling("f", 1), name="private @f")
    assert costs(recursive + function(calling("f", 1)))["stablehlo.abs"]["flops"] is None
    assert flops(f"func.func private @f({T})\n" + function(calling("f", 1))) is None


@pytest.mark.parametrize(
    ("start", "test", "step", "trips"),
    [
        ("%one", "LT, %i, %ten", "add %i, %two", 5),
        ("%two", "GE, %ten, %i", "add %two, %i", 5),
        ("%ten", "GT, %i, %one", "subtract %i, %one", 9),
        ("%ten", "LT, %i, %two", "add %i, %one", 0),
        ("%n", "LT, %i, %ten", "add %i, %one", None),
        ("%one", "LT, %i, %ten", "multiply %i, %two", None),
        ("%one", "LT, %i, %ten", "subtract %i, %one", None),
    ],
)
def test_trip_counts(start, test, step, trips):
    constants = "".join(
        f"%{name} = stablehlo.constant dense<{n}> : {S}\n" for name, n in [("one", 1), ("two", 2), ("ten", 10)]
    )
    loop = f"""{constants} %r:2 = stablehlo.while(%i = {start}, %y = %x) : {S}, {T}
        cond {{
          %c = stablehlo.compare {test} : ({S}, {S}) -> tensor<i1>
          stablehlo.return %c : tensor<i1>
        }} do {{
          %j = stablehlo.{step} : {S}
          %z = stablehlo.abs %y : {T}
          stablehlo.return %j, %z : {S}, {T}
        }}"""
    rows = costs(function(loop, f"%x: {T}, %n: {S}"))
    expected = (None, None) if trips is None else (32 * trips, trips + 1)
    assert (rows["stablehlo.abs"]["flops"], rows["stablehlo.compare"]["flops"]) == expected


def test_tensorflows_functional_loop_in_either_form():
    text = f"""
    func.func private @body(%i: {S}, %x: {T}) -> ({S}, {T}) {{
      %one = "tf.Const"() {{value = dense<1> : {S}}} : () -> {S}
      %j = "tf.AddV2"(%i, %one) : ({S}, {S}) -> {S}
      %y = "tf.Relu"(%x) : ({T}) -> {T}
      return %j, %y : {S}, {T}
    }}
    func.func private @cond(%i: {S}, %x: {T}) -> tensor<i1> {{
      %n = "tf.Const"() {{value = dense<7> : {S}}} : () -> {S}
      %c = "tf.Less"(%i, %n) : ({S}, {S}) -> tensor<i1>
      return %c : tensor<i1>
    }}
    func.func @main(%x: {T}) -> {T} {{
      %zero = "tf.Const"() {{value = dense<0> : {S}}} : () -> {S}
      %r:2 = "tf.While"(%zero, %x) {{body = @body, cond = @cond, is_stateless = true}} : ({S}, {T}) -> ({S}, {T})
      return %r#1 : {T}
    }}"""
    store = graphstore.parse(text)
    store.transform("tf-dialect-to-executor-v1")
    assert flops(text) == flops(store.to_mlir()) == 7 * 33 + 8
    assert costs(text, "program")["main"]["bytes"] == costs(store.to_mlir(), "program")["main"]["bytes"]


def test_counted_loops_multiply():
    body = """%c1 = arith.constant 1 : index
        %c6 = arith.constant 6 : index
        scf.for %i = %c1 to %c6 step %c1 {
          %k = arith.addi %i, %i : index
          scf.for %j = %c1 to BOUND step %c1 { %y = arith.mulf %x, %x : f32 }
        }"""
    assert flops(function(body.replace("BOUND", "%c6"), "%x: f32")) == 25
    assert flops(function(body.replace("BOUND", "%k"), "%x: f32")) is None


@pytest.mark.parametrize("by", ["name", "op", "dialect", "program", "func", "function", "dtype", "device", "scope"])
def test_costs_have_the_same_counts_in_memory_and_on_disk(by, tmp_path):
    store = graphstore.read(EXAMPLE)
    store.save(tmp_path / "s.kuzu")
    found = store.stats(by, costs=True)
    assert found["count"].sum() == 23
    assert found.select("name", "count").equals(store.stats(by))
    assert found.equals(graphstore.open(tmp_path / "s.kuzu").stats(by, costs=True))


def test_scopes_are_cut_to_a_depth():
    body = "\n".join(
        f'%{n} = stablehlo.abs %x : {T} loc("{scope}")' for n, scope in enumerate(["a/b/c", "a/b", "a/d", "e"])
    )
    by_depth = [
        {name: row["flops"] for name, row in costs(function(body), "scope", depth=depth).items()} for depth in (1, 2)
    ]
    assert by_depth == [{None: 0, "a": 96, "e": 32}, {None: 0, "a/b": 64, "a/d": 32, "e": 32}]
    with pytest.raises(graphstore.Error, match="depth"):
        graphstore.parse(function(body)).stats("name", depth=1)


def test_the_command():
    shown = command(
        "stats", "-", "--costs", "--by", "dtype", "--format", "json", input=function(f"%a = stablehlo.abs %x : {T}")
    )
    assert [(row["name"], row["bytes"], row["flops"]) for row in json.loads(shown.stdout)] == [
        (None, 0, 0),
        ("f32", 128, 32),
    ]
    assert command("stats", EXAMPLE, "--depth", "1").returncode == 2
