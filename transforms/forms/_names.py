"""The names that TensorFlow gives to the functions made from an op's regions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

import polars as pl

from graphstore.ir.arrays import ints
from graphstore.ir.tables import LEADING_ALIAS, TRAILING_ALIAS, Tables
from graphstore.syntax import canonical
from graphstore.syntax.holes import STRING
from graphstore.syntax.scanner import Scanner

_NAME = re.compile(rf"({STRING})(?!\s*:)")


def function_names(tables: Tables, regions: pl.DataFrame) -> list[str]:
    """A name for each region: the string `asked` for, or else its op's with the `suffix`.

    An op's name is in its location, or else is its `name`. Within a `module`, a repeated one is numbered.
    """
    aliases: dict[int, dict[str, str]] = defaultdict(dict)
    definitions = tables.definitions.filter(pl.col("kind").is_in([LEADING_ALIAS, TRAILING_ALIAS]))
    for program, alias, text in definitions.select("program", "name", "text").rows():
        aliases[program][alias] = text
    ops = ints(regions, "op")
    located = regions.with_columns(tables.ops["location"].gather(ops), program=tables.layout.program[ops])

    counts: dict[int, dict[str, int]] = defaultdict(dict)
    stems: dict[int, str] = {}
    names = []
    rows = located.select("op", "name", "module", "asked", "suffix", "location", "program").iter_rows()
    for op, name, module, literal, suffix, location, program in rows:
        asked = canonical.unquote(literal) if literal and literal.startswith('"') else ""
        if not asked and op not in stems:
            parts = list(_location_names(location, aliases[program])) if location else []
            stems[op] = _numbered(";".join(parts) if any(parts) else name, counts[module])
        names.append(_numbered(asked, counts[module]) if asked else stems[op] + suffix)
    return names


def _numbered(stem: str, counts: dict[str, int]) -> str:
    name = stem
    while name in counts:
        name = f"{stem}{counts[stem]}"
        counts[stem] += 1
    counts[name] = 1
    return name


def _location_names(location: str, aliases: Mapping[str, str]) -> Iterator[str]:
    """The name of each part of a location, empty if it has none. An op's type, written `"Type:"`, is left out."""
    pending = [location]
    seen = set()
    while pending:
        text = pending.pop().strip()
        # MLIR keeps only the first of equal parts.
        if text in seen or text == "unknown":
            continue
        seen.add(text)
        if text in aliases:
            pending.append(aliases[text])
        elif text.startswith(("loc", "callsite")):
            pending.append(canonical.split(text.partition("(")[2][:-1], " at ")[0])
        elif text.startswith("fused"):
            pending += reversed(canonical.split(_listed(text), ","))
        elif named := _NAME.match(text):
            if not (name := canonical.unquote(named[1]).partition("@")[0]).endswith(":"):
                yield name
        else:
            yield ""


def _listed(fused: str) -> str:
    """What stands between the brackets of `fused<metadata>[...]`."""
    scanner = Scanner(fused, len("fused"))
    if scanner.peek("<"):
        scanner.balanced()
    return fused[scanner.position :].strip()[1:-1]
