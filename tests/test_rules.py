import random

import pytest
from support import ROOT, by_reference, chain, ir, needs_shared

import graphstore

FORWARD = (ROOT / "examples" / "rules" / "forward-identity.cypher").read_text()
FUSE = (ROOT / "examples" / "rules" / "fuse-conv-bias-relu.cypher").read_text()
T = "tensor<f32>"
DOUBLE_NEGATION = """MATCH (x:Value)<-[:USES]-(:Op {name: 'x.neg'})-[:DEFINES]->(:Value)<-[:USES]-(o:Op {name: 'x.neg'})-[:DEFINES]->(r:Value)
RETURN r.id AS replace, x.id AS by, o.id AS erase"""


@pytest.fixture
def apply(tmp_path):
    def run(rule, text, options="", **more):
        (tmp_path / "my rule.cypher").write_text(rule)
        store = graphstore.parse(text)
        run.reports = store.transform(f"{tmp_path / 'my rule.cypher'}{options}", **more)
        return store.to_mlir()

    return run


def call(name, *operands, attributes=""):
    return f'"{name}"({", ".join(operands)}) {attributes} : ({", ".join([T] * len(operands))}) -> {T}'


def plain(*ops, result="%r"):
    """Each op is its result's name and its text."""
    body = "".join(f"  {name} = {text}\n" for name, text, *_ in ops)
    return f"func.func @f(%x: {T}, %y: {T}) -> {T} {{\n{body}  return {result} : {T}\n}}"


def executor(*ops, result="%r", waits=""):
    """The same in islands. An op may list what it waits for; the control of `%a` is `%a_done`."""
    body = "".join(
        f"    {name}, {name}_done = tf_executor.island({', '.join(after)}) wraps {text}\n" for name, text, *after in ops
    )
    fetch = f"{result}, {waits} : {T}, !tf_executor.control" if waits else f"{result} : {T}"
    return f"func.func @f(%x: {T}, %y: {T}) -> {T} {{\n  %out = tf_executor.graph {{\n{body}    tf_executor.fetch {fetch}\n  }}\n  return %out : {T}\n}}"


both_forms = pytest.mark.parametrize("form", [plain, executor])
CONV = ("%conv", call("tf.Conv2D", "%x", "%y", attributes='<{padding = "SAME", strides = [1, 2, 2, 1]}>'))
BIAS_RELU = [("%sum", call("tf.BiasAdd", "%conv", "%y")), ("%r", call("tf.Relu", "%sum"))]
FUSED = call(
    "tf._FusedConv2D", "%x", "%y", "%y",
    attributes='<{fused_ops = ["BiasAdd", "Relu"], num_args = 1, operandSegmentSizes = array<i32: 1, 1, 1, 0>, padding = "SAME", strides = [1, 2, 2, 1]}>',
)  # fmt: skip


@both_forms
def test_adjacent_matches(apply, form):
    ops = [
        ("%a", call("x.sin", "%x")),
        ("%b", call("tf.Identity", "%a")),
        ("%c", call("tf.Identity", "%b")),
        ("%r", call("x.add", "%b", "%c")),
    ]
    assert ir(apply(FORWARD, form(*ops))) == ir(form(ops[0], ("%r", call("x.add", "%a", "%a"))))
    assert [match.line for match in apply.reports[0].matches] == [line + (form is executor) for line in (3, 4)]


@both_forms
def test_a_template_fuses_ops(apply, form):
    assert ir(apply(FUSE, form(CONV, *BIAS_RELU))) == ir(form(("%r", FUSED)))
    shared = form(CONV, *BIAS_RELU, ("%other", call("x.sin", "%sum")))
    assert ir(apply(FUSE, shared)) == ir(shared)


@needs_shared
def test_the_reference_accepts_the_fused_op(apply):
    assert by_reference(apply(FUSE, executor(CONV, *BIAS_RELU).replace(T, "tensor<*xf32>")))


@both_forms
def test_a_built_op_may_take_the_value_that_it_replaces(apply, form):
    rule = """// build:
    //   %checked = "x.check"(%replace) {why = "$why"} : ($replace) -> $replace
    MATCH (o:Op {name: 'x.sin'})-[:DEFINES]->(r:Value) WHERE NOT EXISTS { MATCH (o)-[:FEEDS]->(:Op {name: 'x.check'}) }
    RETURN o.id AS build_after, r.id AS replace, '%checked' AS by, $why AS why"""
    before = form(("%a", call("x.sin", "%x")), ("%r", call("x.sin", "%a")))

    def check(operand):
        return call("x.check", operand, attributes='{why = "\\22} $x"}')

    after = form(("%a", call("x.sin", "%x")), ("%b", check("%a")), ("%c", call("x.sin", "%b")), ("%r", check("%c")))
    assert ir(apply(rule, before, parameters={"why": '"} $x'})) == ir(after)


@both_forms
@pytest.mark.parametrize(
    ("returned", "second"),
    [
        ("o.id AS rename, 'x.cos' AS to", call("x.cos", "%a", attributes="{k = 1}")),
        ("o.id AS set_operand, 0 AS index, x.id AS operand", call("x.tan", "%x", attributes="{k = 1}")),
        ("o.id AS set_attr, 'k' AS attr, [1, 2] AS value", call("x.tan", "%a", attributes="{k = [1, 2]}")),
        (
            "o.id AS set_attr, 'a b' AS attr, '\"' AS text, o.id AS remove_attr2, 'k' AS attr2",
            call("x.tan", "%a", attributes='{"a b" = "\\22"}'),
        ),
    ],
)
def test_each_step(apply, form, returned, second):
    first = ("%a", call("x.sin", "%x"))
    rule = f"MATCH (x:Value)<-[:USES]-(:Op)-[:FEEDS]->(o:Op {{name: 'x.tan'}}) RETURN {returned}"
    assert ir(apply(rule, form(first, ("%r", call("x.tan", "%a", attributes="{k = 1}"))))) == ir(
        form(first, ("%r", second))
    )


@both_forms
def test_moving(apply, form):
    a, b, r = ("%a", call("x.sin", "%x")), ("%b", call("x.cos", "%x")), ("%r", call("x.tan", "%a"))
    rule = "MATCH (o:Op {name: 'x.sin'})-[:FEEDS]->(user:Op) RETURN o.id AS move, user.id AS before"
    assert ir(apply(rule, form(a, b, r))) == ir(form(b, a, r))


def test_control_dependencies_are_kept(apply):
    first, source = ("%first", call("x.write", "%y")), ("%a", call("x.sin", "%x"))
    before = executor(
        first, source, ("%b", call("tf.Identity", "%a"), "%first_done"), ("%c", call("tf.Identity", "%b")),
        ("%r", call("x.cos", "%c")), ("%later", call("x.write", "%x"), "%c_done"),
    )  # fmt: skip
    after = executor(
        first,
        source,
        ("%r", call("x.cos", "%a"), "%first_done"),
        ("%later", call("x.write", "%x"), "%first_done", "%a_done"),
    )
    assert ir(apply(FORWARD, before)) == ir(after)
    assert ir(apply(FUSE, executor(first, (*CONV, "%first_done"), *BIAS_RELU))) == ir(
        executor(first, ("%r", FUSED, "%first_done"))
    )


def test_an_island_that_marks_a_branch_stays(apply):
    text = f"""func.func @f(%x: {T}, %p: tensor<i1>) {{
      tf_executor.graph {{
        %no, %yes, %switched = tf_executor.Switch %x, %p : {T}
        %pivot, %taken = tf_executor.island wraps {call("tf.Identity", "%yes")}
        %a, %done = tf_executor.island(%taken) wraps {call("x.one")}
        tf_executor.fetch
      }}
      return
    }}"""
    result = apply(FORWARD, text)
    assert "tf.Identity" not in result
    assert "tf_executor.yield %yes" in result
    assert "island(%taken)" in result


def test_parameters(apply):
    rule = "// param: device = CPU:0\nMATCH (o:Op {name: 'x.sin'}) RETURN o.id AS set_attr, 'device' AS attr, $device AS text"
    text = plain(("%r", call("x.sin", "%x")))
    assert 'device = "CPU:0"' in apply(rule, text)
    assert 'device = "GPU:1"' in apply(rule, text, "{device=GPU:1}")
    assert 'device = "TPU"' in apply(rule, text, parameters={"device": "TPU"})


def test_a_long_chain_takes_one_round(apply, monkeypatch):
    from graphstore.rules import rewriting

    rounds, apply_matches = [], rewriting.apply_matches
    monkeypatch.setattr(
        rewriting, "apply_matches", lambda *given: (rounds.append(len(given[2])), apply_matches(*given))
    )
    assert ir(apply(FORWARD, chain(100_000, "tf.Identity"))) == ir(chain(0))
    assert rounds == [100_000]


def test_matches_that_need_each_other_are_not_both_applied(apply):
    rule = """MATCH (a:Op {name: 'x.sin'})-[:DEFINES]->(r:Value), (b:Op {name: 'x.sin'})-[:DEFINES]->(s:Value) WHERE a.id <> b.id
    RETURN r.id AS replace, s.id AS by, a.id AS erase"""
    text = "\n".join(f'%{n} = "x.sin"() : () -> i32' for n in range(4))
    assert apply(rule, text).count("x.sin") == 1


def test_a_condition_on_uses_is_checked_again_after_a_change_to_them(apply):
    rule = "MATCH (o:Op {name: 'x.log'})-[:USES]->(v:Value) WHERE COUNT { MATCH (v)<-[:USES]-(:Op) } > 1 RETURN o.id AS erase"
    assert apply(rule, plain(*[(f"%{n}", call("x.log", "%y")) for n in range(4)], result="%x")).count("x.log") == 1


@pytest.mark.parametrize(
    ("rule", "words", "line"),
    [
        ("MATCH (o:Op {name: 'x.sin'}) RETURN o.id AS erase", "still uses %a, which was erased", 3),
        (
            "MATCH (a:Value {name: '%a'}), (i:Value {name: '%i'}) RETURN a.id AS replace, i.id AS by",
            "would replace by a i32",
            2,
        ),
        (
            "MATCH (a:Value {name: '%x'}), (r:Value {name: '%r'}) RETURN a.id AS replace, r.id AS by",
            "not defined on every path",
            2,
        ),
        ("MATCH (o:Op {name: 'x.sin'}) RETURN o.id AS set_attr, 'k' AS attr, '1} {' AS value", "can't be given", 2),
        ("MATCH (o:Op {name: 'x.sin'})\nRETURN o.id AS replace, o.id AS by", "needs the id of a Value", 2),
        ("MATCH (o:Op) RETURN o.id AS rename", "needs one column to", 1),
        ("MATCH (o:Op) RETURN o.id AS erse", "did you mean erase?", 1),
        ("MATCH (o:Op)-[:FEEDS]->(:Op)\nRETURN o.idd AS erase", "no property idd", 2),
        ("MATCH (o:Op) DETACH DELETE o RETURN 1 AS erase", "can only read", 1),
        ("MATCH (o:Op) RETURN o.name AS erase", "must hold ids of Op nodes", None),
        (
            "MATCH (o:Op {dialect: 'x'}) RETURN o.id AS rename, CASE o.name WHEN 'x.a' THEN 'x.b' ELSE 'x.a' END AS to",
            "my rule.cypher never settles",
            None,
        ),
        (
            "// build:\n//   \"x.sin\"() : () -> ()\nMATCH (o:Op {name: 'x.sin'}) RETURN o.id AS build",
            "never settles",
            None,
        ),
    ],
)
def test_a_faulty_rule_fails_and_changes_nothing(tmp_path, rule, words, line):
    store = graphstore.parse(
        plain(("%a", call("x.sin", "%x")), ("%r", call("x.cos", "%a")), ("%i", '"x.int"() : () -> i32'))
    )
    before = store.to_mlir()
    (tmp_path / "my rule.cypher").write_text(rule)
    with pytest.raises(graphstore.Error) as raised:
        store.transform(tmp_path / "my rule.cypher")
    assert words in raised.value.message
    assert (raised.value.place and raised.value.place.line) == line
    assert store.to_mlir() == before


@both_forms
def test_a_rule_is_also_a_search_that_can_be_explained(form):
    store = graphstore.parse(form(("%a", call("x.neg", "%x")), ("%r", call("x.neg", "%a"))))
    assert len(store.query(DOUBLE_NEGATION)) == 1
    counts = store.explain(
        "MATCH (a:Op {name: 'x.neg'})-[:FEEDS]->(b:Op)\nWHERE b.dialect = 'x' AND b.device <> '' RETURN a.id"
    )
    assert counts.rows() == [
        (1, "MATCH (a:Op {name: 'x.neg'})", 2),
        (1, "-[:FEEDS]->(b:Op)", 2),
        (2, "WHERE b.dialect = 'x'", 1),
        (2, "AND b.device <> ''", 0),
    ]


def forward_identity(ops, name, op, operands):
    return op == "tf.Identity" and operands[0]


def cancel_negations(ops, name, op, operands):
    return op == "x.neg" and ops.get(operands[0], [""])[0] == "x.neg" and ops[operands[0]][1][0]


def one_at_a_time(ops, result, replacement):
    """The naive model: replace the first op that matches by a value, and look again from the top."""
    while found := next(((name, by) for name, op in ops.items() if (by := replacement(ops, name, *op))), None):
        gone, by = found
        ops = {
            name: (op, [by if value == gone else value for value in operands])
            for name, (op, operands) in ops.items()
            if name != gone
        }
        result = by if result == gone else result
    return ops, result


@both_forms
@pytest.mark.parametrize(
    ("rule", "model"), [(FORWARD, forward_identity), (DOUBLE_NEGATION, cancel_negations)], ids=["identity", "negation"]
)
@pytest.mark.parametrize("seed", range(6))
def test_random_programs_come_out_as_one_match_at_a_time_would_leave_them(apply, form, rule, model, seed):
    chance, ops = random.Random(seed), {}
    for number in range(40):
        op, recent = chance.choice(["tf.Identity", "x.neg", "x.neg", "x.add"]), ["%x", *ops][-3:]
        ops[f"%v{number}"] = (op, chance.choices(recent, k=2 if op == "x.add" else 1))

    def text(ops, result):
        return form(*[(name, call(op, *operands)) for name, (op, operands) in ops.items()], result=result)

    assert ir(apply(rule, text(ops, "%v39"))) == ir(text(*one_at_a_time(ops, "%v39", model)))
