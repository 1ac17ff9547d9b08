"""Finds passes. The pass `a-b` is the one in a file `a_b.py`, in any folder of `graphstore.transforms`."""

import difflib
import importlib
from functools import cache
from pathlib import Path

from graphstore import transforms
from graphstore.errors import Error
from graphstore.passes.base import Pass


@cache
def _modules() -> dict[str, str]:
    files = Path(transforms.__file__).parent.glob("*/[!_]*.py")
    return {file.stem.replace("_", "-"): f"{transforms.__name__}.{file.parent.name}.{file.stem}" for file in files}


def pass_names() -> list[str]:
    return sorted(_modules())


def pass_named(name: str) -> type[Pass]:
    if name not in _modules():
        close = difflib.get_close_matches(name, _modules(), 1)
        hint = f"did you mean '{close[0]}'?" if close else "`graphstore passes` lists them"
        raise Error(f"there is no pass '{name}'; {hint}")
    members = vars(importlib.import_module(_modules()[name])).values()
    return next(m for m in members if isinstance(m, type) and issubclass(m, Pass) and vars(m).get("name") == name)
