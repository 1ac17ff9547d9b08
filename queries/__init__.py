"""Named Cypher queries, one in each file, under a header that says what it finds.

Those at the top are for people to run. Those in folders, named `folder/file`, are what passes run.
"""

from functools import cache
from pathlib import Path

from graphstore.cypher.tokens import Cypher

_FOLDER = Path(__file__).parent


@cache
def names() -> list[str]:
    return sorted(file.relative_to(_FOLDER).with_suffix("").as_posix() for file in _FOLDER.rglob("*.cypher"))


@cache
def named(name: str) -> Cypher:
    return Cypher((_FOLDER / f"{name}.cypher").read_text("utf-8"), f"{name}.cypher", vetted="/" in name)
