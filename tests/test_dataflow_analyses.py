"""`slice`, `critical-path` and `memory`."""

import random

import pytest
import rustworkx
from support import EXAMPLE, chain, command

import graphstore

T = "tensor<4xf32>"


def op(result, name, *operands, type=T):
    return f'{result} = "x.{name}"({", ".join(operands)}) : ({", ".join([T] * len(operands))}) -> {type}'


def named(name):
    return f"MATCH (o:Op {{name: '{name}'}}) RETURN o"


def own(frame):
    return " ".join(name[2:] for name in frame["name"] if name.startswith("x."))


CALLS = f"""
func.func private @pair(%p: {T}, %q: {T}) -> ({T}, {T}) {{
  {op("%r", "inner", "%p")}
  return %r, %q : {T}, {T}
}}
func.func @main() -> ({T}, {T}) {{
  {op("%a", "a")}
  {op("%b", "b")}
  {op("%c", "c")}
  %first:2 = call @pair(%a, %b) : ({T}, {T}) -> ({T}, {T})
  %second:2 = call @pair(%c, %first#0) : ({T}, {T}) -> ({T}, {T})
  {op("%d", "d", "%first#1")}
  {op("%e", "e", "%second#1")}
  return %d, %e : {T}, {T}
}}"""

LOOP = f"""
func.func @main() -> {T} {{
  {op("%a", "a")}
  {op("%b", "b")}
  {op("%c", "c")}
  {op("%captured", "captured")}
  %r:3 = stablehlo.while(%i = %a, %j = %b, %k = %c) : {T}, {T}, {T}
  cond {{
    {op("%go", "go", type="tensor<i1>")}
    stablehlo.return %go : tensor<i1>
  }} do {{
    {op("%m", "first", "%j", "%captured")}
    {op("%n", "second", "%m")}
    {op("%o", "aside", "%k")}
    stablehlo.return %n, %i, %o : {T}, {T}, {T}
  }}
  {op("%d", "d", "%r#1")}
  return %d : {T}
}}"""

ISLANDS = f"""
func.func @main() -> {T} {{
  %g = tf_executor.graph {{
    %s, %sc = tf_executor.island wraps "x.effect"() : () -> {T}
    %two:3 = tf_executor.island {{
      {op("%a", "a")}
      {op("%b", "b")}
      tf_executor.yield %a, %b : {T}, {T}
    }}
    %e, %ec = tf_executor.island(%sc) wraps "x.end"(%two#0) : ({T}) -> {T}
    tf_executor.fetch %e : {T}
  }}
  return %g : {T}
}}"""

V1_LOOP = f"""
func.func @main(%x: {T}, %p: tensor<i1>) -> {T} {{
  %g = tf_executor.graph {{
    %again, %token, %c0 = tf_executor.NextIteration.Source : {T}
    %in, %c1 = tf_executor.Enter %x frame "loop" : {T}
    %m, %index, %c2 = tf_executor.Merge %in, %again : {T}
    %no, %yes, %c3 = tf_executor.Switch %m, %p : {T}
    %out, %c4 = tf_executor.Exit %no : {T}
    %after, %c5 = tf_executor.island wraps "tf.Neg"(%out) : ({T}) -> {T}
    %next, %c6 = tf_executor.island wraps "tf.Relu"(%yes) : ({T}) -> {T}
    tf_executor.NextIteration.Sink [%token] %next : {T}
    tf_executor.fetch %after : {T}
  }}
  return %g : {T}
}}"""

BRANCHES = f"""
func.func @main(%p: i1) -> {T} {{
  {op("%a", "a")}
  {op("%held", "held")}
  cf.br ^loop(%a : {T})
^loop(%i: {T}):
  {op("%b", "b", "%i", "%held")}
  {op("%c", "c", "%b")}
  cf.cond_br %p, ^loop(%c : {T}), ^end(%i : {T})
^end(%r: {T}):
  {op("%d", "d", "%r")}
  return %d : {T}
}}"""

CHOICE = f"""
func.func @main() -> {T} {{
  {op("%p", "p", type="i1")}
  {op("%a", "a")}
  %r:2 = scf.if %p -> ({T}, {T}) {{
    {op("%b", "b", "%a")}
    {op("%c", "c", "%b")}
    scf.yield %c, %a : {T}, {T}
  }} else {{
    {op("%d", "d")}
    scf.yield %a, %d : {T}, {T}
  }}
  {op("%e", "e", "%r#0")}
  return %e : {T}
}}"""

RECURSION = f"""
func.func @main(%x: {T}) -> {T} {{
  {op("%a", "a", "%x")}
  %r = call @main(%a) : ({T}) -> {T}
  {op("%b", "b", "%r")}
  return %b : {T}
}}"""

ALL = [CALLS, LOOP, ISLANDS, V1_LOOP, BRANCHES, CHOICE, RECURSION]


@pytest.mark.parametrize(
    ("text", "seed", "options", "expected"),
    [
        (CALLS, "d", {}, "b d"),
        (CALLS, "e", {}, "inner a e"),
        (CALLS, "inner", {}, "inner a c"),
        (CALLS, "c", {"forward": True}, "inner c"),
        (CALLS, "a", {"forward": True}, "inner a e"),
        (LOOP, "d", {}, "a b captured go first second d"),
        (LOOP, "a", {"forward": True}, "a first second d"),
        (LOOP, "go", {"forward": True}, "go first second aside d"),
        (ISLANDS, "end", {}, "effect a end"),
        (ISLANDS, "end", {"control": False}, "a end"),
        (ISLANDS, "effect", {"forward": True}, "effect end"),
        (ISLANDS, "b", {"forward": True}, "b"),
        (BRANCHES, "d", {}, "a held b c d"),
        (CHOICE, "e", {}, "p a b c e"),
        (CHOICE, "d", {"forward": True}, "d"),
        (RECURSION, "b", {}, "a b"),
    ],
)
def test_slices(text, seed, options, expected):
    found = graphstore.parse(text).slice(named(f"x.{seed}"), **options)
    assert own(found) == expected
    assert own(found.filter("seed")) == seed
    assert all(
        row["name"] in text.splitlines()[row["line"] - 1]
        for row in found.iter_rows(named=True)
        if row["name"][0] == "x"
    )


def test_a_slice_goes_on_from_a_terminator():
    assert own(graphstore.parse(CHOICE).slice(named("scf.yield"), forward=True)) == "e"


def test_a_loop_of_tensorflow_1():
    store = graphstore.parse(V1_LOOP)
    assert "tf.Relu" in store.slice(named("tf.Neg"))["name"]
    assert "tf.Relu" in store.extract(named("tf.Neg")).to_mlir()
    flops = dict(store.stats(costs=True).select("name", "flops").rows())
    assert (flops["tf.Neg"], flops["tf.Relu"]) == (4, None)


def test_what_a_query_may_return():
    store = graphstore.parse(CALLS)
    for returned in ("o.id", "o.name, o.id", "o.id AS op, o.line", "o.id AS mine", "o, o.name"):
        assert own(store.slice(f"MATCH (o:Op {{name: $n}}) RETURN {returned}", {"n": "x.d"})) == "b d"
    assert store.slice(named("absent")).is_empty()
    for query in (
        "MATCH (o:Op) RETURN o.name",
        "MATCH (o:Op) RETURN o.line",
        "MATCH (v:Value) RETURN v",
        "RETURN 999 AS op",
    ):
        with pytest.raises(graphstore.Error, match="query"):
            store.slice(query)


@pytest.mark.parametrize("text", ALL)
@pytest.mark.parametrize("forward", [False, True])
def test_slices_extract_as_valid_functions(text, forward):
    store = graphstore.parse(text)
    for seed, name in store.query("MATCH (o:Op) WHERE o.parent > 0 RETURN o.id, o.name ORDER BY o.id DESC").rows()[
        forward::4
    ]:
        again = graphstore.parse(store.extract(f"RETURN {seed} AS op", forward=forward).to_mlir())
        assert "@slice(" in again.to_mlir()
        assert not name.startswith("x.") or name in again.to_mlir()


def test_an_extracted_function():
    store = graphstore.parse(CALLS)
    backward, forward = (store.extract(named(f"x.{seed}"), forward=seed == "c").to_mlir() for seed in "dc")
    assert own(graphstore.parse(backward).stats().sort("name")) == "a b d inner"
    assert f"@slice() -> {T}" in backward
    assert "@main" not in backward
    assert own(graphstore.parse(forward).stats().sort("name")) == "c e inner"
    assert forward.split("@slice(")[1].split(")")[0].count(T) == 1
    for query, complaint in ((named("absent"), "no ops"), (named("func.func"), "not inside")):
        with pytest.raises(graphstore.Error, match=complaint):
            store.extract(query)


@pytest.mark.parametrize(
    ("text", "expected"),
    [(CALLS, "a inner e"), (ISLANDS, "effect end"), (BRANCHES, "a b c d"), (CHOICE, "p b c e"), (RECURSION, "a b")],
)
def test_critical_paths(text, expected):
    # Several ops could be the first of a longest chain.
    assert own(graphstore.parse(text).critical_path()).split()[1:] == expected.split()[1:]


def test_levels_count_a_callee_at_each_call():
    assert graphstore.parse(CALLS).critical_path(levels=True).select("level", "width").rows() == [
        (1, 3),
        (2, 3),
        (3, 1),
    ]


def test_the_path_by_flops_weighs_loops_and_says_what_is_unknown():
    text = """func.func @main(%x: f32, %v: tensor<9xf32>) {
      %w = arith.negf %v : tensor<9xf32>
      %u = "x.unknown"(%w) : (tensor<9xf32>) -> f32
      %t = "x.unknown"(%u) : (f32) -> f32
      %s = "x.unknown"(%t) : (f32) -> f32
      %c0 = arith.constant 0 : index
      %c2 = arith.constant 2 : index
      %n = arith.constant 20 : index
      %r = scf.for %i = %c0 to %n step %c2 iter_args(%y = %x) -> f32 {
        %z = arith.mulf %y, %y : f32
        scf.yield %z : f32
      }
      %e = math.exp %r : f32
      return
    }"""
    store = graphstore.parse(text)
    assert store.critical_path()["line"].to_list() == [2, 3, 4, 5]
    path = store.critical_path("flops").select("name", "runs", "flops", "known_flops", "uncosted")
    assert path.rows() == [("arith.constant", 1, 0, 0, 3), ("arith.mulf", 10, 10, 10, 3), ("math.exp", 1, 1, 11, 3)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (CALLS, [16, 32, 48, 64, 64, 48, 48]),
        (LOOP, [16, 32, 48, 64, 65, 80, 96, 96, 32]),
        (BRANCHES, [16, 32, 48, 64, 32]),
    ],
)
def test_memory_curves(text, expected):
    argument = text is BRANCHES
    found = graphstore.parse(text).memory(curve=True)["bytes"].to_list()
    assert found == [size + argument for size in expected[:-1]] + expected[-1:]


def test_what_is_live_at_the_peak():
    text = f"""func.func @main(%x: {T}, %y: tensor<?xf32>) -> tensor<?xf32> {{
      {op("%a", "a", "%x")}
      {op("%big", "big", "%a", type="tensor<100xf32>")}
      return %y : tensor<?xf32>
    }}"""
    store = graphstore.parse(text)
    assert store.memory().select("value", "bytes", "line").rows() == [("%big", 400, 3), ("%a", 16, 2), ("%y", None, 1)]
    assert store.memory().select("peak_bytes", "known_peak_bytes", "peak_line", "unsized").row(0) == (None, 416, 3, 1)
    assert store.memory(keep_arguments=True)["known_peak_bytes"][0] == 432
    assert graphstore.parse(ISLANDS).memory()["value"].to_list() == ["%two#0", "%two#1"]


def random_program(chance):
    """Its text, with calls; its graph once those are inlined; and the node that it returns."""
    functions, text = [], ""
    for number in range(4):
        body = []
        for value in range(2, chance.randint(4, 9)):
            callee = chance.randrange(number) if number and chance.random() < 0.4 else None
            body.append((callee, chance.randrange(value), chance.randrange(value)))
        functions.append((body, chance.randrange(len(body) + 2)))
        text += f"func.func @f{number}(%0: {T}, %1: {T}) -> {T} {{\n"
        for value, (callee, left, right) in enumerate(body, 2):
            name = f'"x.{number}_{value}"' if callee is None else f"call @f{callee}"
            text += f"%{value} = {name}(%{left}, %{right}) : ({T}, {T}) -> {T}\n"
        text += f"return %{functions[-1][1]} : {T}\n}}\n"
    graph = rustworkx.PyDiGraph()

    def run(number, values):
        for callee, *used in functions[number][0]:
            if callee is None:
                node = graph.add_node(f"{number}_{len(values)}")
                graph.add_edges_from_no_data([(values[value], node) for value in used])
            values.append(node if callee is None else run(callee, [values[value] for value in used]))
        return values[functions[number][1]]

    return text, graph, run(3, list(graph.add_nodes_from([None, None])))


@pytest.mark.parametrize("seed", range(6))
def test_calls_are_as_good_as_inlined(seed):
    text, graph, returned = random_program(random.Random(seed))
    store, steps = graphstore.parse(text), range(2, len(graph))
    generations = rustworkx.topological_generations(graph)[1:]
    assert store.critical_path(levels=True, function="f3")["width"].to_list() == list(map(len, generations))
    assert len(store.critical_path(function="f3")) == len(generations)
    ends = [
        len(graph) if node == returned else max([node * (node > 1), *graph.successor_indices(node)])
        for node in range(len(graph))
    ]
    live = [16 * sum(node <= step <= end for node, end in enumerate(ends)) for step in steps]
    assert store.memory(curve=True, function="f3")["bytes"].to_list() == live
    needed = {graph[node] for node in {returned, *rustworkx.ancestors(graph, returned)}} - {None}
    assert set(own(store.slice("MATCH (o:Op {name: 'func.return', func: 'f3'}) RETURN o")).split()) == needed


def test_a_graph_100000_deep():
    store = graphstore.parse(chain(100_000))
    assert len(store.critical_path()) == len(store.slice(named("x.start"), forward=True)) - 1 == 100_001
    assert store.memory(curve=True)["bytes"].max() == 8


def test_calls_that_unfold_too_far_are_refused():
    text = "func.func private @f0() { return }\n"
    text += "".join(f"func.func @f{n + 1}() {{\n" + f"call @f{n}() : () -> ()\n" * 2 + "return }\n" for n in range(70))
    with pytest.raises(graphstore.Error, match="the calls add over"):
        graphstore.parse(text).critical_path()


def test_a_store_of_several_programs(tmp_path):
    for name, text in (("calls", CALLS), ("loop", LOOP), ("empty", "")):
        (tmp_path / f"{name}.mlir").write_text(text)
    graphstore.read(tmp_path).save(tmp_path / "s.kuzu")
    store = graphstore.open(tmp_path / "s.kuzu")
    assert store.memory().unique("program", maintain_order=True).select("program", "peak_bytes").rows() == [
        ("calls", 64),
        ("loop", 96),
    ]
    assert (
        store.critical_path(program="c*")["line"].to_list() == graphstore.parse(CALLS).critical_path()["line"].to_list()
    )
    assert store.extract(named("x.d")).programs == ["calls", "loop"]
    for options in ({"program": "absent"}, {"function": "absent"}):
        with pytest.raises(graphstore.Error, match="absent"):
            store.memory(**options)


@pytest.mark.parametrize("store", [lambda _: graphstore.parse(""), lambda path: graphstore.open(path, create=True)])
def test_nothing_gives_no_rows(store, tmp_path):
    empty = store(tmp_path / "s.kuzu")
    frames = [empty.memory(), empty.memory(curve=True), empty.critical_path("flops"), empty.critical_path(levels=True)]
    assert [len(frame) for frame in (*frames, empty.slice(named("x.a")))] == [0] * 5
    assert empty.stats(costs=True)["flops"].sum() == 0


def test_the_commands():
    assert "tf.Conv2D" in command("slice", EXAMPLE, named("tf.Relu")).stdout
    assert "func.func @slice" in command("slice", EXAMPLE, named("tf.Relu"), "--extract").stdout
    assert command("critical-path", EXAMPLE, "--levels").stdout.startswith("program,entry,level,width,")
    assert command("memory", EXAMPLE, "--curve").stdout.startswith("program,entry,step,bytes,")
