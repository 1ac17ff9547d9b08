"""Runs each dialect's own rules, once for every kind of op that they concern."""

import dataclasses
from functools import cache

import numpy as np

from graphstore.ir.arrays import NONE, Groups, Ints, distinct, firsts, intern, lookup, where
from graphstore.ir.tables import Tables
from graphstore.syntax.distinct import Kinds
from graphstore.syntax.families import families
from graphstore.syntax.form import Form
from graphstore.syntax.holes import MARKS, PATTERNS, Hole
from graphstore.syntax.masks import is_varied
from graphstore.verify import cf, func, tf_device, tf_executor, tf_regions, tf_saved_model
from graphstore.verify.rule import Violation

_RULES = [*func.RULES, *tf_executor.RULES, *tf_device.RULES, *tf_regions.RULES, *tf_saved_model.RULES]
_CHECKS = [cf.check_branches, tf_executor.check_graphs, tf_saved_model.check_saved_models]


def check_rules(tables: Tables) -> None:
    kinds = Kinds.of(tables)
    samples = firsts(kinds.outline)
    sample_names = tables.ops["name"].gather(samples)
    present = set(sample_names.unique())
    form_of_kind = cache(lambda kind: kinds.form(int(samples[kind])))
    for rule in _RULES:
        if present.isdisjoint(rule.ops):
            continue
        concerned = sample_names.is_in(rule.ops).to_numpy()
        ops = where(concerned[kinds.outline]) if rule.related or rule.reads_values else samples[concerned]
        if rule.any_size and is_varied(len(ops), len(tables.ops)):
            ops = ops[firsts(intern(families(kinds, wrapped=True)[0][ops]))]
        related = lookup(kinds.outline, rule.related(tables, ops) if rule.related else np.full_like(ops, NONE))
        values = [_attribute_values(tables, ops, any_name=rule.any_name)] if rule.reads_values else []
        for place in firsts(intern(kinds.outline[ops], related, *values)):
            op, form = int(ops[place]), form_of_kind(kinds.outline[ops[place]])
            other = [None if related[place] == NONE else form_of_kind(related[place])] if rule.related else []
            try:
                rule.check(_with_values(tables, op, form) if rule.reads_values else form, *other)
            except Violation as violation:
                raise tables.error(op, str(violation)) from None
    for check in _CHECKS:
        check(tables)


def _attribute_values(tables: Tables, ops: Ints, *, any_name: bool) -> Ints:
    """Equal numbers for the ops whose attributes have equal values."""
    lists = tables.op_attributes.only(ops)
    ids, values = distinct(tables.attributes["value"].gather(lists.rows))
    for kind in (Hole.STRING, Hole.SYMBOL) if any_name else ():
        values = values.str.replace_all(PATTERNS[kind], MARKS[kind])
    return Groups(lists.starts, ids).intern([distinct(values)[0]])


def _with_values(tables: Tables, op: int, form: Form) -> Form:
    rows = [tables.attributes.row(row) for row in tables.op_attributes[op].tolist()]
    return dataclasses.replace(
        form,
        properties={name: value for _, name, value, is_property in rows if is_property},
        attributes={name: value for _, name, value, is_property in rows if not is_property},
    )
