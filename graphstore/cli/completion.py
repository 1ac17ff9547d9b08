"""What may come next in a query that is being typed."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from graphstore import queries
from graphstore.engine.schema import EDGES, NODES, Edge, Node
from graphstore.progress import watched
from graphstore.store import Store

_TABLES: Mapping[str, Node | Edge] = {**NODES, **EDGES}
_KEYWORDS = (
    *("MATCH", "OPTIONAL MATCH", "WHERE", "WITH", "UNWIND", "RETURN", "DISTINCT", "ORDER BY", "DESC", "LIMIT"),
    *("AND", "NOT", "EXISTS", "COUNT", "CONTAINS", "STARTS WITH", "ENDS WITH", "SHORTEST", "UNION ALL"),
)
# Others, such as a scope or a type, can have as many values as there are ops.
_FEW_VALUES = {("Op", "name"), ("Op", "dialect"), ("Op", "program"), ("Op", "func"), ("Op", "device")}
_FEW_VALUES |= {("Attr", "name"), ("Value", "dtype"), ("Program", "name"), ("Resource", "kind")}

_IN_PATTERN = r"[(\[]\s*\w*\s*:\s*(?P<label>\w+)\s*\{(?:[^{}]*,)?\s*"
_AFTER_VARIABLE = r"\b(?P<variable>[^\W\d]\w*)\."
_OWNER = rf"(?:{_IN_PATTERN}|{_AFTER_VARIABLE})"
_VALUE = re.compile(
    rf"""{_OWNER}(?P<property>\w+)\s*(?:[:=]|<>|IN\s*\[(?:\s*['"][^'"]*['"]\s*,)*)\s*['"](?P<typed>[^'"]*)$""", re.I
)
_PROPERTY = re.compile(rf"{_OWNER}(?P<typed>\w*)$")
_LABEL = re.compile(r"(?P<bracket>[(\[])\s*\w*\s*:(?:\w+\|:?)*(?P<typed>\w*)$")
_FIRST_WORD = re.compile(r"\A\s*(?P<typed>[:\w-]+)$")
_WORD = re.compile(r"\s(?P<typed>[A-Za-z]{2,})$")

Choices = Mapping[str, str]
"""Each word, with what it means."""


class CypherCompleter(Completer):
    def __init__(self, programs: Store, commands: Choices) -> None:
        self._commands = commands
        self._values: Callable[[str, str], Choices] = cache(lambda label, name: _values(programs, label, name))

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed, choices, anywhere = self._choices(document.text_before_cursor, document.text)
        for word, meaning in choices.items():
            if typed.lower() in word.lower() if anywhere else word.lower().startswith(typed.lower()):
                yield Completion(word, -len(typed), display_meta=meaning)

    def _choices(self, before: str, whole: str) -> tuple[str, Choices, bool]:
        """What has been typed of a word, the words that fit there, and whether it may be any part of one."""
        if found := _VALUE.search(before):
            return found["typed"], self._values(_label(found, whole), found["property"]), True
        if before.count("'") % 2 or before.count('"') % 2:
            return "", {}, False
        if found := _PROPERTY.search(before):
            table = _TABLES.get(_label(found, whole), NODES["Op"])
            return found["typed"], {name: property.meaning for name, property in table.properties.items()}, False
        if found := _LABEL.search(before):
            tables: Mapping[str, Node | Edge] = NODES if found["bracket"] == "(" else EDGES
            return found["typed"], {label: table.meaning for label, table in tables.items()}, False
        if found := _FIRST_WORD.search(before):
            named = {name: queries.description(name) for name in queries.pack()}
            return found["typed"], {**_unexplained(["MATCH"]), **named, **self._commands}, False
        if found := _WORD.search(before):
            return found["typed"], _unexplained(_KEYWORDS), False
        return "", {}, False


def _unexplained(words: Iterable[str]) -> Choices:
    return dict.fromkeys(words, "")


def _label(owner: re.Match[str], query: str) -> str:
    """A variable that has no label is taken for an op."""
    if owner["label"]:
        return owner["label"]
    declared = re.search(rf"[(\[]\s*{owner['variable']}\s*:\s*(\w+)", query)
    return declared[1] if declared else "Op"


def _values(programs: Store, label: str, name: str) -> Choices:
    if (label, name) not in _FEW_VALUES:
        return {}
    # A spinner would wipe out the line that is being typed.
    with watched(lambda _: None):
        counts = programs.execute(
            f"MATCH (n:{label}) RETURN n.{name} AS text, count(*) AS nodes ORDER BY nodes DESC, text"
        )
    return {text: f"{count:,}" for text, count in counts.rows() if text and text.isprintable()}
