"""The buffer reads its own writes, and commits them all at once."""

import pytest
from test_steps import CHAIN, Program

from graphstore import steps


@pytest.fixture
def program():
    return Program(CHAIN)


def test_uses_are_listed_latest_first(program):
    buffer, (_, b, c) = steps.EditBuffer(program), program.ops("x.a", "x.b", "x.c")
    first, second = program.values("%a", "%b")
    assert buffer.users(first) == [c, b]
    buffer.set_operand(b, 0, first)
    assert buffer.users(first) == [b, c]
    buffer.replace_uses(first, second)
    assert (buffer.users(first), buffer.users(second)) == ([], [c, b, c])
    buffer.erase(c)
    assert buffer.has_one_use(second)
    assert not program.changes


def test_a_commit_makes_every_kind_of_edit(program):
    buffer, (a, b, c) = steps.EditBuffer(program), program.ops("x.a", "x.b", "x.c")
    first, second = program.values("%a", "%b")
    undone, wide = (buffer.make(name, [first], "i32", c, k="2 : i64") for name in ("x.undone", "x.wide"))
    constant = buffer.make("x.constant", [], "i1", c)
    buffer.place(buffer.producer[constant], "start", c)
    buffer.erase(buffer.producer[undone])
    buffer.replace_uses(second, wide)
    buffer.erase(b)
    buffer.set_type(wide, "i64")
    buffer.set_attributes(c, {"done": "true"})
    made = [buffer.producer[value] for value in (undone, wide, constant)]
    assert buffer.in_order([a, b, c, *made]) == [made[2], a, made[1], c]
    buffer.commit()
    program.becomes("""
        %constant = "x.constant"() : () -> i1
        %a = "x.a"() : () -> i32
        %wide = "x.wide"(%a) {k = 2} : (i32) -> i64
        "x.c"(%wide, %a) {done = true} : (i64, i32) -> ()""")
