"""Checks that tables hold well-formed programs."""

from graphstore.ir.tables import Tables
from graphstore.syntax.distinct import Kinds
from graphstore.threads import in_background
from graphstore.verify.rules import check_rules
from graphstore.verify.structure import check_blocks, check_symbols
from graphstore.verify.uses import check_uses


def verify(tables: Tables) -> None:
    """Raises an error at the source line of an op that is at fault, if the compact tables have one."""
    kinds = in_background(lambda: Kinds.of(tables).outline)
    for check in (check_blocks, check_symbols, check_uses):
        check(tables)
    kinds.result()
    check_rules(tables)
