"""`diff` and `patterns`."""

import csv
import io
import random

import pytest
from support import EXAMPLE, chain, command

import graphstore

T = "tensor<4xf32>"
OLD = f"""func.func @main(%x: {T}, %y: {T}) -> {T} {{
  %c = stablehlo.constant dense<1.0> : {T}
  %a = stablehlo.subtract %x, %c : {T}
  %b = stablehlo.tanh %a : {T}
  %d = stablehlo.multiply %b, %y : {T}
  "x.write"(%d) : ({T}) -> ()
  "x.read"(%a) : ({T}) -> ()
  return %d : {T}
}}"""


def changes(old, new):
    found = graphstore.parse(old, "one").diff(graphstore.parse(new, "other"))
    return found.select("change", "name", "old_line", "new_line", "what").rows()


def edited(*replacements):
    text = OLD
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (edited("%a", "%0", "%x", "%arg7", "return", "\n return"), []),
        (
            edited("1.0", "2.0"),
            [("changed", "stablehlo.constant", 2, 2, f"value: dense<1.000000e+00> : {T} -> dense<2.000000e+00> : {T}")],
        ),
        (edited("%x, %c", "%c, %x"), [("changed", "stablehlo.subtract", 3, 3, "operands")]),
        (edited("%b, %y", "%b, %x"), [("changed", "stablehlo.multiply", 5, 5, "operands")]),
        (
            edited("  %b = stablehlo.tanh %a", f"  %n = stablehlo.abs %a : {T}\n  %b = stablehlo.tanh %n"),
            [("added", "stablehlo.abs", None, 4, None), ("changed", "stablehlo.tanh", 4, 5, "operands")],
        ),
        (
            edited("tanh", "sine"),
            [
                ("removed", "stablehlo.tanh", 4, None, None),
                ("added", "stablehlo.sine", None, 4, None),
                ("changed", "stablehlo.multiply", 5, 5, "operands"),
            ],
        ),
        (edited(f"(%a) : ({T}) -> ()", f"(%a) : ({T}) -> i1"), [("changed", "x.read", 7, 7, "() -> i1")]),
        (
            edited('write"(%d)', "later", 'read"(%a)', 'write"(%d)', "later", 'read"(%a)'),
            [("changed", "x.read", 7, 6, "order of effects")],
        ),
        (OLD + "\nfunc.func private @f()", [("added", "func.func", None, 10, None)]),
    ],
)
def test_edits(new, expected):
    assert changes(OLD, new) == expected


def test_regions_and_branches_are_compared():
    def choice(first, second):
        return f'"x.if"() ({{ {first} }}, {{ {second} }}) : () -> ()'

    def branch(targets):
        return f'func.func @f(%p: i1) {{ cf.cond_br %p, {targets}\n^a: "x.a"() : () -> ()\n return\n^b: return }}'

    a, b = '"x.a"() : () -> ()', '"x.b"() : () -> ()'
    assert [row[4] for row in changes(choice(a, b), choice(b, a))] == ["holder", "holder"]
    assert changes(choice(a, ""), choice("", a))
    assert [row[1] for row in changes(branch("^a, ^b"), branch("^b, ^a"))] == ["cf.cond_br"]


def test_an_island_is_told_of_as_its_op():
    old = graphstore.read(EXAMPLE)
    new = old.copy()
    new.transform("tf-executor-graph-pruning")
    found = old.diff(new)
    assert found["change"].to_list() == ["removed"] * 2
    assert all(scope.startswith("loss/") for scope in found["scope"])
    assert new.diff(old)["change"].to_list() == ["added"] * 2
    assert old.diff(new, by="dialect").rows()[:2] == [("tf_executor", 14, 10, -4), ("tf", 6, 4, -2)]
    assert old.diff(new, costs=True).filter(new_count=0)["new_flops"].to_list() == [0, 0]


def shuffled_graph(seed, order, marked=()):
    """Few kinds of op, many of them twins or dead, in any order that keeps producers first."""
    chance, ops = random.Random(seed), []
    for n in range(300):
        used = [f"%{chance.randrange(max(n - 9, 0), n)}" for _ in range(chance.choice([0, 1, 2, 2]) if n else 0)]
        name = ("constant", "abs", "add")[len(used)]
        attributes = ["value = dense<1> : tensor<i32>"] * (not used) + ["mark"] * (n in marked)
        ops.append(
            (
                used,
                f'%{n} = "stablehlo.{name}"({", ".join(used)}) {{{", ".join(attributes)}}} : ({", ".join(["tensor<i32>"] * len(used))}) -> tensor<i32>\n',
            )
        )
    times, chance = {}, random.Random(order)
    for n, (used, _) in enumerate(ops):
        times[f"%{n}"] = max((times[value] for value in used), default=0) + chance.random()
    return (
        "func.func @f() {\n" + "".join(ops[int(value[1:])][1] for value in sorted(times, key=times.get)) + "return\n}"
    )


@pytest.mark.parametrize("seed", range(4))
def test_order_makes_no_difference_and_a_change_stays_local(seed):
    old = shuffled_graph(seed, 1)
    assert changes(old, shuffled_graph(seed, 2)) == []
    found = changes(old, shuffled_graph(seed, 2, marked=(70, 150, 220)))
    assert [(row[0], row[4]) for row in found] == [("changed", "mark: (none) -> unit")] * 3


def test_a_deep_chain_with_a_change_at_each_end():
    old = chain(100_000)
    new = old.replace("(%5) :", "(%5) {a} :").replace("(%99990) :", "(%99990) {b} :")
    assert [row[2] for row in changes(old, new)] == [8, 99993]


def test_programs_are_paired_by_name(tmp_path):
    for folder, texts in (("old", {"a": OLD, "b": OLD}), ("new", {"b": edited("1.0", "2.0"), "c": ""})):
        (tmp_path / folder).mkdir()
        for name, text in texts.items():
            (tmp_path / folder / f"{name}.mlir").write_text(text)
    found = graphstore.read(tmp_path / "old").diff(graphstore.read(tmp_path / "new"))
    assert found.group_by("program", "change", maintain_order=True).len().rows() == [
        ("a", "removed", 9),
        ("b", "changed", 1),
        ("c", "added", 1),
    ]


def test_the_exit_status_is_diffs(tmp_path):
    assert [command("diff", EXAMPLE, other, input=OLD).returncode for other in (EXAMPLE, "-", tmp_path / "absent")] == [
        0,
        1,
        2,
    ]


@pytest.mark.parametrize("length", [2, 4])
def test_each_patterns_cypher_finds_its_count(length):
    store = graphstore.parse(shuffled_graph(0, 0))
    found = store.patterns(length, top=5)
    assert len(found) == 5
    assert found["count"].is_sorted(descending=True)
    for row in found.iter_rows(named=True):
        matches = store.query(row["cypher"])
        assert (len(matches), matches["a.line"].min()) == (row["count"], row["line"])


def test_patterns_see_through_islands_and_leave_out_terminators():
    found = graphstore.read(EXAMPLE).patterns()["pattern"]
    assert "tf.FusedBatchNormV3 -> tf.Relu" in found
    assert not found.str.contains("tf_executor|func").any()
    assert graphstore.parse("").patterns(3).is_empty()
    with pytest.raises(graphstore.Error, match="2 to 8"):
        graphstore.parse("").patterns(1)


def test_odd_names_stay_text():
    text = '%a = "=x.it\'s"() : () -> i1\n"x.\\\\\'}) RETURN 1 //"(%a) : (i1) -> ()'
    [row] = csv.DictReader(io.StringIO(command("patterns", "-", input=text).stdout))
    assert row["pattern"].startswith("'=x.it's -> ")
    assert len(graphstore.parse(text).query(row["cypher"])) == 1
