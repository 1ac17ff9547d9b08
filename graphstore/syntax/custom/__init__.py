"""The custom syntax of each op that has one here. Each public module lists a dialect's in SYNTAXES."""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache

from graphstore.syntax.directives import Syntax

DEFAULT_DIALECTS = {"builtin.module": "builtin", "func.func": "func"}
"""In the regions of these ops, the ops of that dialect are written without its name."""


@cache
def syntaxes() -> Mapping[str, Syntax]:
    """By op name, and by short name for the ops of default dialects."""
    found = {}
    for module in pkgutil.iter_modules(__path__):
        if module.name.startswith("_"):
            continue
        for syntax in importlib.import_module(f"{__name__}.{module.name}").SYNTAXES:
            found[syntax.name] = syntax
            dialect, _, short_name = syntax.name.partition(".")
            if dialect in DEFAULT_DIALECTS.values() and short_name != "func":
                found[short_name] = syntax
    return found
