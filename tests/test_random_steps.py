"""Steps on random programs equal a naive model that makes one edit at a time."""

import random
from dataclasses import dataclass, field

import polars as pl
import pytest
from support import ir, tables_of, text_of

from graphstore import steps
from graphstore.verify import verify


@dataclass(eq=False)
class Op:
    """It has one result. In a module, any op may use any other's."""

    id: int
    value: int
    name: str = "x.op"
    operands: list = field(default_factory=list)
    attributes: dict = field(default_factory=dict)


def written(ops):
    def line(op):
        operands, types = ", ".join(f"%{used.id}" for used in op.operands), ", ".join(["i32"] * len(op.operands))
        attributes = ", ".join(f"{name} = {value}" for name, value in op.attributes.items())
        return f'%{op.id} = "{op.name}"({operands}) {{{attributes}}} : ({types}) -> i32\n'

    return "".join(map(line, ops))


def frame(**columns):
    return pl.DataFrame(columns)


def replace_and_erase(chance, editor, ops, chosen):
    # Each goes to an op that stays or that goes later, so that replacements chain.
    pairs = [
        (op, chance.choice([other for other in ops if other not in chosen[: place + 1]]))
        for place, op in enumerate(chosen)
    ]
    steps.replace_uses(editor, frame(value=[op.value for op, _ in pairs], by=[by.value for _, by in pairs]))
    steps.erase(editor, pl.Series([op.id for op in chosen]))
    for op, by in pairs:
        ops.remove(op)
        for user in ops:
            user.operands = [by if used is op else used for used in user.operands]


def move(chance, editor, ops, chosen):
    anchors = chance.choices([op for op in ops if op not in chosen], k=len(chosen))
    steps.move(editor, frame(op=[op.id for op in chosen], anchor=[op.id for op in anchors]))
    for op, anchor in zip(chosen, anchors, strict=True):
        ops.remove(op)
        ops.insert(ops.index(anchor), op)


def insert(chance, editor, ops, chosen):
    inputs = chance.choices(ops, k=len(chosen))
    places = frame(anchor=[op.id for op in chosen], input=[op.value for op in inputs], side="after")
    made = steps.insert(editor, '%made = "x.new"(%input) : ($input) -> i32', places)
    for anchor, used, (id, value) in zip(chosen, inputs, made.rows(), strict=True):
        ops.insert(ops.index(anchor) + 1, Op(id, value, "x.new", [used]))


def clone(chance, editor, ops, chosen):
    made = steps.clone(editor, frame(op=[op.id for op in chosen], block=0))
    clones = {
        op: Op(id, value, op.name, attributes=dict(op.attributes))
        for op, id, value in zip(chosen, made.ops["clone"], made.values["clone"], strict=True)
    }
    for op, copy in clones.items():
        copy.operands = [clones.get(used, used) for used in op.operands]
    ops += clones.values()


def append_operands(chance, editor, ops, chosen):
    pairs = [(op, chance.choice(ops)) for op in chosen * 2]
    steps.append_operands(editor, frame(op=[op.id for op, _ in pairs], value=[used.value for _, used in pairs]))
    for op, used in pairs:
        op.operands.append(used)


def erase_operands(chance, editor, ops, chosen):
    pairs = [(op, chance.randrange(len(op.operands))) for op in chosen if op.operands]
    steps.erase_operands(editor, frame(op=[op.id for op, _ in pairs], index=[index for _, index in pairs]))
    for op, index in pairs:
        del op.operands[index]


def set_attributes(chance, editor, ops, chosen):
    rows = [(op, chance.choice("ab"), str(chance.randrange(3))) for op in chosen * 2]
    steps.set_attributes(
        editor, pl.DataFrame([(op.id, *rest) for op, *rest in rows], ["op", "name", "value"], orient="row")
    )
    for op, name, value in rows:
        op.attributes[name] = value


def wrap_and_inline(chance, editor, ops, chosen):
    holders = steps.insert(
        editor, '"x.holder"() ({ "x.yield"() : () -> () }) : () -> ()', frame(anchor=[op.id for op in chosen])
    )
    steps.wrap(editor, frame(op=[op.id for op in chosen], holder=holders["op"]))
    steps.inline_region(editor, holders["op"])


@pytest.mark.parametrize("seed", range(12))
def test_random_edits(seed):
    chance = random.Random(seed)
    ops = [Op(number + 1, number) for number in range(40)]
    for op in ops:
        op.operands = chance.choices(ops, k=chance.randrange(3))
    editor = steps.Editor(tables_of(written(ops)))
    edits = (replace_and_erase, move, insert, clone, append_operands, erase_operands, set_attributes, wrap_and_inline)
    for edit in chance.sample(edits * 2, 12):
        edit(chance, editor, ops, chance.sample(ops, 6))
    tables = editor.finish()
    verify(tables)
    assert ir(text_of(tables)) == ir(written(ops))
