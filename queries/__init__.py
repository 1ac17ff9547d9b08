"""Named Cypher queries, one in each file, under a header that says what it finds.

Those at the top are for people to run. Those in folders, named `folder/file`, are what passes run.
"""

import os
from functools import cache
from pathlib import Path

from graphstore.cypher.tokens import Cypher
from graphstore.sources import Source

_FOLDER = Path(__file__).parent
_SETTING = "param: "


@cache
def names() -> list[str]:
    return sorted(file.relative_to(_FOLDER).with_suffix("").as_posix() for file in _FOLDER.rglob("*.cypher"))


def pack() -> list[str]:
    """The names of those that are for people."""
    return [name for name in names() if "/" not in name]


def description(name: str) -> str:
    """What its header says that it finds."""
    return " ".join(line for line in _header(name) if not line.startswith(_SETTING))


def settings(name: str) -> list[str]:
    """Its parameters with their defaults, as `name=value`."""
    return [line.removeprefix(_SETTING).replace(" = ", "=") for line in _header(name) if line.startswith(_SETTING)]


def _header(name: str) -> list[str]:
    query = named(name)
    return [line.removeprefix("// ") for line in query.text[: query[0].start].splitlines()]


@cache
def named(name: str) -> Cypher:
    return Cypher((_FOLDER / f"{name}.cypher").read_text("utf-8"), f"{name}.cypher", vetted="/" in name)


def resolved(query: str | os.PathLike[str]) -> Cypher:
    """Whichever of Cypher text, a named query and a `.cypher` file it is."""
    if isinstance(query, str) and query in names():
        return named(query)
    if isinstance(query, str) and not (query.endswith(".cypher") and "\n" not in query):
        return Cypher(query)
    return Cypher(Source.read(Path(query)).text(), str(query))
