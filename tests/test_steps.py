"""The steps, each applied directly to a program whose ops are found by name."""

import polars as pl
import pytest
from support import ir, tables_of, text_of

import graphstore
from graphstore import steps
from graphstore.ir.arrays import where

frame = pl.DataFrame


class Program(steps.Editor):
    def __init__(self, text):
        super().__init__(tables_of(text))

    def op(self, name):
        (op,) = where(self.tables.named(name) & self.tables.layout.live)
        return int(op)

    def ops(self, *names):
        return pl.Series([self.op(name) for name in names], dtype=pl.Int32)

    def values(self, *names):
        return pl.Series([self.tables.values["name"].to_list().index(name) for name in names], dtype=pl.Int32)

    def body(self, name):
        return self.tables.entry_block(self.ops(name).to_numpy())

    def becomes(self, expected):
        assert ir(text_of(self.finish())) == ir(expected)


CHAIN = """
%a = "x.a"() : () -> i32
%b = "x.b"(%a) {k = 1, _kept} : (i32) -> i32
"x.c"(%b, %a) : (i32, i32) -> ()
"""

NESTED = """
%a = "x.a"() : () -> i32
%b = "x.b"() : () -> i64
"x.outer"(%a) ({
  "x.inner"(%a) ({
    "x.deep"(%b, %a) : (i64, i32) -> ()
  }) : (i32) -> ()
  "x.end"(%a) : (i32) -> ()
}, {
^bb0(%own: f32):
  "x.other"(%own, %a) : (f32, i32) -> ()
}) : (i32) -> ()
"""

FUNCTION = """
func.func @f(%x: i32, %y: i64) -> i32 {
  %a = "x.a"(%y, %x) : (i64, i32) -> i32
  %b = "x.b"(%a, %x) : (i32, i32) -> i32
  %c = "x.c"(%b) : (i32) -> i32
  return %c : i32
}
"""


def test_copies_use_their_own_results_and_substitutions():
    p = Program(CHAIN)
    clones = frame({"op": p.ops("x.b", "x.c", "x.c"), "anchor": p.op("x.c"), "side": "after", "copy": [0, 0, 1]})
    made = steps.clone(p, clones, frame({"copy": 1, "value": p.values("%a"), "by": p.values("%b")}))
    assert made.values["original"].to_list() == p.values("%b").to_list()
    p.becomes(f"""{CHAIN}
        %b2 = "x.b"(%a) {{k = 1, _kept}} : (i32) -> i32
        "x.c"(%b2, %a) : (i32, i32) -> ()
        "x.c"(%b, %b) : (i32, i32) -> ()""")


def test_a_clone_has_its_own_blocks():
    loop = '"x.loop"() ({ "x.br"()[^next] : () -> ()\n ^next(%i: i1): "x.br"(%i)[^next] : (i1) -> () }) : () -> ()\n'
    p = Program(loop)
    steps.clone(p, frame({"op": p.ops("x.loop"), "block": p.body("builtin.module"), "side": "start"}))
    p.becomes(loop * 2)


def test_a_clone_may_come_from_other_tables():
    p, other = Program(FUNCTION), Program(FUNCTION.replace("@f", "@g"))
    steps.clone(p, frame({"op": other.ops("func.func"), "block": p.body("builtin.module")}), source=other.tables)
    p.becomes(FUNCTION + FUNCTION.replace("@f", "@g"))


def test_the_parts_of_ops_are_looked_up():
    p = Program(NESTED)
    assert p.bodies(p.ops("x.inner", "x.outer")).rows() == [(p.op("x.inner"), p.op("x.outer"))]
    assert p.producers(p.values("%b", "%own")).tolist() == [p.op("x.b"), -1]
    assert p.use_counts()[p.values("%a", "%b")].tolist() == [5, 1]
    around = p.enclosing(p.ops("x.deep", "x.other", "x.a"), p.ops("x.outer", "x.inner"))
    assert around.tolist() == [p.op("x.inner"), p.op("x.outer"), -1]


def test_a_template_without_places_still_names_its_values():
    p = Program(CHAIN)
    made = steps.insert(p, '%r = "x.new"(%v) : ($v) -> $v', frame(schema={"anchor": pl.Int32, "v": pl.Int32}))
    assert (made.columns, len(made), p.changes) == (["op", "r"], 0, {})


def test_a_template_is_filled_for_each_row():
    p = Program(NESTED)
    places = frame({"anchor": p.op("x.outer"), "v": p.values("%a", "%b"), "n": ["1", "2"], "rank": [1, 0]})
    made = steps.insert(p, '%r = "x.new"(%v) {n = $n} : ($v) -> $v', places)
    assert p.results(made["op"])["value"].to_list() == made["r"].to_list()
    new = '%1 = "x.new"(%b) {n = 2} : (i64) -> i64\n%0 = "x.new"(%a) {n = 1} : (i32) -> i32\n'
    p.becomes(NESTED.replace('"x.outer"', new + '"x.outer"'))


def test_renaming_sorts_attributes_into_properties():
    p = Program('%a = "x.a"() {value = 1 : i32, other} : () -> i32')
    steps.rename(p, frame({"op": p.ops("x.a"), "name": "arith.constant"}))
    assert '"arith.constant"() <{value = 1 : i32}> {other}' in text_of(p.finish(), generic=True)


def test_renaming_fills_in_default_properties():
    p = Program('%a = "x.a"() : () -> i32\n%b = "x.b"(%a, %a) : (i32, i32) -> i32')
    steps.rename(p, frame({"op": p.ops("x.b"), "name": "arith.addi"}))
    assert "<{overflowFlags = #arith.overflow<none>}>" in text_of(p.finish(), generic=True)


def test_the_last_value_of_an_attribute_counts():
    p = Program(CHAIN)
    steps.set_attributes(p, frame({"op": p.op("x.b"), "name": ["k", "a b", "k"], "value": ["2", "[1,2]", "3:i8"]}))
    steps.remove_attributes(p, frame({"op": p.ops("x.a", "x.b"), "name": "_kept"}))
    p.becomes(CHAIN.replace("k = 1, _kept", 'k = 3 : i8, "a b" = [1, 2]'))


@pytest.mark.parametrize(("keep", "left"), [(None, ""), ("^_", "{_kept}")])
def test_strip_attributes(keep, left):
    p = Program(CHAIN)
    steps.strip_attributes(p, p.ops("x.b"), keep)
    p.becomes(CHAIN.replace("{k = 1, _kept}", left))


def test_drop_attributes():
    p = Program(CHAIN + '"x.d"() {k = 2} : () -> ()')
    steps.drop_attributes(p, p.ops("x.a", "x.b"), "k", "absent")
    p.becomes(CHAIN.replace("k = 1, ", "") + '"x.d"() {k = 2} : () -> ()')


def test_copy_attributes():
    p = Program(CHAIN)
    steps.copy_attributes(p, frame({"op": p.ops("x.a"), "source": p.ops("x.b")}), only="^_")
    p.becomes(CHAIN.replace('"x.a"()', '"x.a"() {_kept}'))


def test_set_types():
    p = Program(CHAIN)
    steps.set_types(p, frame({"value": p.values("%a", "%b"), "type": "i8"}))
    p.becomes(CHAIN.replace("i32", "i8"))


def test_values_are_added_ahead_of_an_index_or_last():
    p = Program(NESTED)
    block = p.tables.entry_block(p.ops("x.outer").to_numpy(), 1)[0]
    steps.add_arguments(p, frame({"block": block, "type": ["i1", "i2"], "index": 0}))
    steps.add_arguments(p, frame({"block": block, "type": ["i3"]}))
    steps.add_results(p, frame({"op": p.ops("x.b"), "type": "f16", "index": 0}))
    expected = NESTED.replace("%own: f32", "%1: i1, %2: i2, %own: f32, %3: i3")
    p.becomes(expected.replace('%b = "x.b"() : () -> i64', '%n, %b = "x.b"() : () -> (f16, i64)'))


def test_erase_values():
    p = Program('%a, %b = "x.a"() ({ ^bb0(%c: i1, %d: i2): "x.b"(%d) : (i2) -> () }) : () -> (i3, i4)')
    steps.erase_values(p, p.values("%a", "%c"))
    p.becomes('%b = "x.a"() ({ ^bb0(%d: i2): "x.b"(%d) : (i2) -> () }) : () -> i4')


def test_operands_are_set_erased_and_appended():
    p = Program(CHAIN)
    steps.set_operands(p, frame({"op": p.ops("x.c"), "index": 1, "value": p.values("%b")}))
    steps.erase_operands(p, frame({"op": p.ops("x.c"), "index": 0}))
    steps.append_operands(p, frame({"op": p.op("x.c"), "value": p.values("%a", "%b")}))
    p.becomes(CHAIN.replace("(%b, %a) : (i32, i32)", "(%b, %a, %b) : (i32, i32, i32)"))


SCOPES = """
%a, %b, %c = "x.values"() : () -> (i1, i1, i1)
"x.outer"({}) ({{
  "x.inner"({}) ({{ "x.deep"({}) : (i1) -> () }}) : (i1) -> ()
}}) : (i1) -> ()
"""


@pytest.mark.parametrize(
    ("scope", "holders", "by", "expected"),
    [
        ("inside", ["x.outer"], ["%b"], "%a %b %b"),
        ("inside", ["x.inner", "x.outer"], ["%c", "%b"], "%a %b %c"),
        ("outside", ["x.inner"], ["%b"], "%b %b %a"),
        ("inside", [], [], "%a %a %a"),
    ],
)
def test_scoped_replacements(scope, holders, by, expected):
    p = Program(SCOPES.format("%a", "%a", "%a"))
    steps.replace_uses(p, frame({"value": p.values(*["%a"] * len(by)), "by": p.values(*by), scope: p.ops(*holders)}))
    p.becomes(SCOPES.format(*expected.split()))


def test_replacements_chain():
    p = Program(SCOPES.format("%a", "%b", "%c"))
    steps.replace_uses(p, frame({"value": p.values("%a", "%b"), "by": p.values("%b", "%c")}))
    p.becomes(SCOPES.format("%c", "%c", "%c"))


def test_an_anchor_that_moves_marks_where_it_was():
    p = Program(CHAIN)
    steps.move(p, frame({"op": p.ops("x.a", "x.c"), "anchor": p.ops("x.c", "x.a")}))
    p.becomes("\n".join(reversed(CHAIN.splitlines())))


def test_captures_list_nested_users_first():
    p = Program(NESTED)
    found = steps.captures(p, p.ops("x.outer", "x.inner"))
    assert found["op"].equals(p.ops("x.outer", "x.outer", "x.inner", "x.inner"))
    assert found["value"].equals(p.values("%b", "%a", "%b", "%a"))


def test_isolate_gives_every_region_all_the_captures():
    p = Program(NESTED)
    steps.isolate(p, p.ops("x.outer"))
    p.becomes("""
        %a = "x.a"() : () -> i32
        %b = "x.b"() : () -> i64
        "x.outer"(%a) ({
        ^bb0(%b0: i64, %a0: i32):
          "x.inner"(%a0) ({ "x.deep"(%b0, %a0) : (i64, i32) -> () }) : (i32) -> ()
          "x.end"(%a0) : (i32) -> ()
        }, {
        ^bb0(%own: f32, %b1: i64, %a1: i32):
          "x.other"(%own, %a1) : (f32, i32) -> ()
        }) : (i32) -> ()""")


def test_move_regions():
    first, second = '{ "x.one"() : () -> () }', '{ "x.two"() : () -> () }'
    p = Program(f'"x.a"() ({first}, {second}) : () -> ()\n"x.b"() ({{}}) : () -> ()')
    steps.move_regions(p, frame({"op": p.ops("x.a"), "region": 0, "to": p.ops("x.b")}))
    p.becomes(f'"x.a"() ({second}) : () -> ()\n"x.b"() ({{}}, {first}) : () -> ()')


def test_erase_regions():
    p = Program(NESTED)
    steps.erase_regions(p, frame({"op": p.op("x.outer"), "region": [0, 1]}))
    p.becomes(NESTED[: NESTED.index(" ({")] + " : (i32) -> ()")


def test_outlined_ops_get_functions_of_unique_names():
    p = Program(FUNCTION)
    functions = frame({"name": ["f", "f"], "block": p.body("builtin.module")[0]})
    made = steps.outline_ops(p, frame({"op": p.ops("x.a", "x.b", "x.c"), "group": [0, 0, 1]}), functions)
    assert made["symbol"].to_list() == ["@f_0", "@f_1"]
    p.becomes("""
        func.func @f(%x: i32, %y: i64) -> i32 {
          %b = call @f_0(%y, %x) : (i64, i32) -> i32
          %c = call @f_1(%b) : (i32) -> i32
          return %c : i32
        }
        func.func @f_0(%y: i64, %x: i32) -> i32 {
          %a = "x.a"(%y, %x) : (i64, i32) -> i32
          %b = "x.b"(%a, %x) : (i32, i32) -> i32
          return %b : i32
        }
        func.func @f_1(%b: i32) -> i32 {
          %c = "x.c"(%b) : (i32) -> i32
          return %c : i32
        }""")


def test_steps_without_rows_change_nothing():
    p = Program(FUNCTION)
    columns = ("op", "anchor", "group", "value", "by", "index", "region", "to", "holder")
    none = frame(schema=dict.fromkeys(columns, pl.Int32) | {"name": pl.String, "type": pl.String})
    for step in (
        *(steps.clone, steps.move, steps.move_regions, steps.outline, steps.rename, steps.wrap, steps.yield_values),
        *(steps.replace_uses, steps.set_operands, steps.set_types, steps.remove_attributes, steps.add_results),
    ):
        step(p, none)
    for step in (steps.erase, steps.erase_values, steps.inline_region, steps.isolate, steps.strip_attributes):
        step(p, none["op"])
    steps.outline_ops(p, none, none)
    assert not p.changes


REFUSED = {
    "is the whole program": lambda p: steps.erase(p, p.ops("builtin.module")),
    "still uses %b": lambda p: steps.erase(p, p.ops("x.b")),
    "still uses %own": lambda p: steps.erase_values(p, p.values("%own")),
    "into its own region": lambda p: steps.move(p, frame({"op": p.ops("x.outer"), "anchor": p.ops("x.deep")})),
    "two places at once": lambda p: steps.move(p, frame({"op": p.op("x.a"), "anchor": p.ops("x.b", "x.end")})),
    "has no operand 3": lambda p: steps.erase_operands(p, frame({"op": p.ops("x.end"), "index": 3})),
    "has no region 1": lambda p: steps.move_regions(p, frame({"op": p.ops("x.inner"), "region": 1, "to": p.op("x.a")})),
    "in a circle": lambda p: steps.replace_uses(p, frame({"value": p.values("%a", "%b"), "by": p.values("%b", "%a")})),
    "no op name": lambda p: steps.rename(p, frame({"op": p.ops("x.a"), "name": "plain"})),
    "can't be given 'tensor<'": lambda p: steps.set_types(p, frame({"value": p.values("%a"), "type": "tensor<"})),
    "region is one block": lambda p: steps.inline_region(p, p.ops("x.a")),
    "in the template's line": lambda p: steps.insert(p, '"x.new"(', frame({"anchor": p.ops("x.a")})),
}


@pytest.mark.parametrize("complaint", REFUSED)
def test_a_bad_edit_is_refused(complaint):
    p = Program(NESTED)
    with pytest.raises(graphstore.Error, match=complaint):
        REFUSED[complaint](p)
        p.finish()
