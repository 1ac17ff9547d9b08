"""The tokens in which otherwise equal statements differ. The grammar never looks inside them.

Each pattern means the same to Python's `re` and to Polars, and each mark matches its own pattern.
"""

import re
from enum import IntEnum

SUFFIX_ID = r"(?:[0-9]+|[A-Za-z_$.\-][A-Za-z0-9_$.\-]*)"
MEMBER = r"#[0-9]{1,9}"
BARE_ID = r"[A-Za-z_][A-Za-z0-9_$.]*"
STRING = r'"[^"\\\n]*(?:\\(?:[nt"\\]|[0-9A-Fa-f]{2})[^"\\\n]*)*"'
_ELEMENT = r"(?:-?[0-9][0-9A-Fa-fx.+\-]*|true|false)"
INTEGER_END = " : i"
DIMENSIONS = r"(?:(?:[0-9]+|\?)x)+"
SHAPE_START = "tensor<"
_LOCATION_DEPTH = 48


class Hole(IntEnum):
    LOCATION = 0
    ALIAS = 1
    NAME = 2
    LABEL = 3
    DENSE = 4
    STRING = 5
    SYMBOL = 6
    INTEGER = 7
    SHAPE = 8
    """A hole only in the statements that come in very many sizes."""


NAMES = (Hole.LOCATION, Hole.ALIAS, Hole.NAME, Hole.LABEL)
LITERALS = (Hole.DENSE, Hole.STRING, Hole.SYMBOL, Hole.INTEGER)


def _parenthesised(depth: int) -> str:
    nested = f"|{_parenthesised(depth - 1)}" if depth else ""
    return rf'\((?:[^()"]|"(?:[^"\\]|\\.)*"{nested})*\)'


PATTERNS = {
    Hole.LOCATION: r"(?-u:\b)loc" + _parenthesised(_LOCATION_DEPTH),
    Hole.ALIAS: r"^#[A-Za-z0-9_$\-]+",
    Hole.NAME: f"%{SUFFIX_ID}(?:{MEMBER})?",
    Hole.LABEL: r"\^" + SUFFIX_ID,
    Hole.DENSE: rf'dense<(?:"0x[0-9A-Fa-f]*"|\[*{_ELEMENT}(?:\]*, \[*{_ELEMENT})*\]*)?>',
    Hole.STRING: STRING,
    Hole.SYMBOL: "@" + BARE_ID,
    # With the start of its type, as nothing else tells it from a dimension. It fits any type of 32 bits.
    Hole.INTEGER: r"(?-u:\b)[1-9][0-9]{0,8}" + INTEGER_END,
    Hole.SHAPE: SHAPE_START + DIMENSIONS,
}
MARKS = {
    Hole.LOCATION: "loc()",
    Hole.ALIAS: "#_",
    Hole.NAME: "%_",
    Hole.LABEL: "^_",
    Hole.DENSE: "dense<>",
    Hole.STRING: '""',
    Hole.SYMBOL: "@_",
    Hole.INTEGER: "1" + INTEGER_END,
    Hole.SHAPE: SHAPE_START + "1x",
}

# Lone surrogates can't come from UTF-8, so no source text is mistaken for a placeholder.
OPEN, CLOSE = "\ud800", "\ud801"
_PLACEHOLDER = re.compile(f"{OPEN}([^{CLOSE}]*){CLOSE}")


def placeholder(content: str) -> str:
    return f"{OPEN}{content}{CLOSE}"


def split_placeholders(text: str) -> list[str]:
    """Plain text at the even places, and the contents of placeholders at the odd ones."""
    return _PLACEHOLDER.split(text)


def opened(text: str) -> str:
    """The text with each placeholder replaced by its content."""
    return text.replace(OPEN, "").replace(CLOSE, "")
