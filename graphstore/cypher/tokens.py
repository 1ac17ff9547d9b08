"""Cypher as tokens, so that a keyword in a string or a comment counts for nothing."""

import re
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from graphstore.errors import Error, Place


class Kind(Enum):
    WORD = "word"
    NAME = "name"
    """In backticks."""
    STRING = "string"
    NUMBER = "number"
    PARAMETER = "parameter"
    SIGN = "sign"
    END = "end"


_TOKEN = re.compile(
    r"""(?P<skipped>[\s\x1c-\x1f\u180e]+|//[^\n\r]*|/\*.*?\*/)
      | (?P<string>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")
      | (?P<name>(?:`[^`]*`)+)
      | (?P<number>[0-9]+(?:\.[0-9]+)?(?:[eE]-?[0-9]+)?)
      | (?P<word>[^\W\d][\w$]*)
      | (?P<parameter>\$(?:[0-9]+|[^\W\d]\w*|`[^`]*`))
      | (?P<sign><>|<=|>=|=~|\.\.|/\*|.)""",
    re.VERBOSE | re.DOTALL,
)
_PARTNERS = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class Token:
    kind: Kind
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def key(self) -> str:
        """What a keyword or sign is compared with. Nothing else has one."""
        return self.text.upper() if self.kind in (Kind.WORD, Kind.SIGN) else ""

    @property
    def plain_text(self) -> str | None:
        """What a string without escapes says."""
        return self.text[1:-1] if self.kind is Kind.STRING and "\\" not in self.text else None

    @property
    def identifier(self) -> str:
        """In lower case, since Kùzu ignores case in the names of tables, properties and variables."""
        return self.text.strip("`").lower() if self.kind in (Kind.WORD, Kind.NAME) else ""


@dataclass(frozen=True)
class Cypher:
    text: str
    file: str = "<query>"
    vetted: bool = False
    """Whether it is one of our passes' own, and known to avoid Kùzu's traps."""

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, place: int) -> Token:
        """A token, or an empty one before the first and after the last."""
        return self.tokens[place] if 0 <= place < len(self.tokens) else Token(Kind.END, "", len(self.text))

    @cached_property
    def tokens(self) -> list[Token]:
        matches = (match for match in _TOKEN.finditer(self.text) if match.lastgroup != "skipped")
        tokens = [Token(Kind(match.lastgroup), match[0], match.start()) for match in matches]
        for token in tokens:
            if token.key in ("'", '"', "`", "/*"):
                raise self.error(f"this {token.text} is never closed", token.start)
        return tokens

    @cached_property
    def partners(self) -> dict[int, int]:
        """For the place of each bracket, that of the one that closes or opens it."""
        partners: dict[int, int] = {}
        unclosed: list[int] = []
        for place, token in enumerate(self.tokens):
            if token.key in _PARTNERS:
                unclosed.append(place)
            elif token.key in _PARTNERS.values():
                if not unclosed or _PARTNERS[self[unclosed[-1]].key] != token.key:
                    raise self.error(f"this '{token.text}' closes nothing", token.start)
                partners[place] = unclosed.pop()
                partners[partners[place]] = place
        if unclosed:
            raise self.error(f"this '{self[unclosed[-1]].text}' is never closed", self[unclosed[-1]].start)
        return partners

    @cached_property
    def without_comments(self) -> str:
        """What Kùzu is given, since it ends some comments later than `tokens` does. Offsets are the same."""
        return _TOKEN.sub(lambda m: re.sub(r"[^\n]", " ", m[0]) if m.lastgroup == "skipped" else m[0], self.text)

    @property
    def parameters(self) -> set[str]:
        return {token.text[1:].strip("`") for token in self.tokens if token.kind is Kind.PARAMETER}

    def keys(self, start: int, count: int) -> tuple[str, ...]:
        return tuple(self[place].key for place in range(start, start + count))

    def is_keyword(self, place: int, *words: str) -> bool:
        """Whether the token is one of the words, and isn't placed as a property, label or alias is."""
        if self[place].key not in words or self[place - 1].key in (".", "AS") or self[place + 1].key == ":":
            return False
        return self[place - 1].key not in (":", "|", "STARTS", "ENDS")

    def span(self, first: int, last: int) -> str:
        return self.text[self[first].start : self[last].end]

    def error(self, message: str, offset: int) -> Error:
        return Error(message, Place.at(self.file, self.text, offset))
