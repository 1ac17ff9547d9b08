"""Runs each dialect's own rules, once for every kind of op that they concern."""

from functools import cache

import numpy as np

from graphstore.ir.arrays import NONE, firsts, intern, lookup, where
from graphstore.ir.tables import Tables
from graphstore.syntax.distinct import Kinds
from graphstore.verify import cf, func
from graphstore.verify.rule import Violation

_RULES = [*func.RULES]
_CHECKS = [cf.check_branches]


def check_rules(tables: Tables) -> None:
    kinds = Kinds.of(tables)
    samples = firsts(kinds.outline)
    sample_names = tables.ops["name"].gather(samples)
    form_of_kind = cache(lambda kind: kinds.form(int(samples[kind])))
    for rule in _RULES:
        concerned = sample_names.is_in(rule.ops).to_numpy()
        if not concerned.any():
            continue
        ops = where(concerned[kinds.outline]) if rule.related else samples[concerned]
        related = lookup(kinds.outline, rule.related(tables, ops) if rule.related else np.full_like(ops, NONE))
        for place in firsts(intern(kinds.outline[ops], related)):
            other = [None if related[place] == NONE else form_of_kind(related[place])] if rule.related else []
            try:
                rule.check(form_of_kind(kinds.outline[ops[place]]), *other)
            except Violation as violation:
                raise tables.error(int(ops[place]), str(violation)) from None
    for check in _CHECKS:
        check(tables)
