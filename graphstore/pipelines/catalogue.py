"""Finds passes: ours, those that installed packages offer, and those in users' files.

Our pass `a-b` is the one in a file `a_b.py`, in any folder of `graphstore.transforms`.
"""

import difflib
import importlib
import runpy
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path

from graphstore import transforms
from graphstore.errors import Error
from graphstore.passes.base import Pass


@cache
def _modules() -> dict[str, str]:
    files = Path(transforms.__file__).parent.glob("*/[!_]*.py")
    return {file.stem.replace("_", "-"): f"{transforms.__name__}.{file.parent.name}.{file.stem}" for file in files}


def _offered() -> EntryPoints:
    return entry_points(group="graphstore.passes")


def pass_names() -> list[str]:
    return sorted(_modules().keys() | _offered().names)


def pass_named(name: str) -> type[Pass]:
    """By its name, or as `FILE.py`, or `FILE.py:NAME` if the file has several."""
    if name in _modules():
        return _pass_among(vars(importlib.import_module(_modules()[name])), _modules()[name], name)
    file, suffix, wanted = name.partition(".py:") if ".py:" in name else (name, "", "")
    if suffix or name.endswith(".py"):
        file += suffix[:-1]
        if not Path(file).is_file():
            raise Error(f"there is no file {file}")
        return _pass_among(runpy.run_path(file, run_name=file), file, wanted)
    if name in _offered().names:
        kind: type[Pass] = _offered()[name].load()
        return kind
    close = difflib.get_close_matches(name, pass_names(), 1)
    hint = f"did you mean '{close[0]}'?" if close else "`graphstore passes` lists them"
    raise Error(f"there is no pass '{name}'; {hint}")


def _pass_among(members: dict[str, object], module: str, name: str) -> type[Pass]:
    kinds = (member for member in members.values() if isinstance(member, type) and issubclass(member, Pass))
    own = {kind.name: kind for kind in kinds if kind.__module__ == module and "name" in vars(kind)}
    if name in own or (not name and len(own) == 1):
        return own[name or next(iter(own))]
    raise Error(f"{module} defines {', '.join(own) or 'no pass with a name'}; say which as {module}:NAME")
