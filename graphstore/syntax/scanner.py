"""Reads tokens from a place in a text, and can note which of them are holes."""

import re
import sys
from collections.abc import Callable, Iterable
from typing import NoReturn, TypeVar

from graphstore.errors import Error, Place
from graphstore.syntax import canonical
from graphstore.syntax.holes import BARE_ID, CLOSE, INTEGER_END, OPEN, PATTERNS, STRING, Hole

T = TypeVar("T")

MAX_DEPTH = 2_000
"""How deep brackets may nest in a type, attribute or location."""
_USUAL_DEPTH, _FRAMES_PER_LEVEL = 32, 10

TRIVIA = r"[ \t\r\n]*(?://[^\n]*[ \t\r\n]*)*"
_TRIVIA = re.compile(TRIVIA)
_WORD_PART = re.compile(r"[A-Za-z0-9_$.]")
_NEXT_TOKEN = re.compile(r'[%^@#!]?[\w$.]{1,40}|"[^"\n]{0,40}"|.')
_BARE_ID = re.compile(BARE_ID)
_STRING = re.compile(STRING)
_INTEGER = re.compile(r"-?(?:0x[0-9A-Fa-f]{1,3000}|[0-9]{1,4000})")
_BRACKET = re.compile(rf'{STRING}|->|[][(){{}}<>"]')
_BRACKET_OR_COMPARISON = re.compile(rf'{STRING}|->|[<>] *=|[][(){{}}<>"]')
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_LITERAL = re.compile(rf"{STRING}|(?<= )[1-9][0-9]{{0,8}}{INTEGER_END}")
_HOLES = {kind: re.compile(PATTERNS[kind]) for kind in (Hole.NAME, Hole.LABEL, Hole.DENSE, Hole.SYMBOL)}


class ParseError(Exception):
    def __init__(self, offset: int, message: str) -> None:
        super().__init__(message)
        self.offset = offset
        self.message = message

    def at(self, place: Place) -> Error:
        return Error(self.message, place)


class UnknownSyntax(Error):  # noqa: N818 - an Error by its base
    """An op is written in a custom syntax that only MLIR itself can read."""

    op: str


class UnknownSyntaxError(ParseError):
    def __init__(self, offset: int, op: str) -> None:
        advice = "print the program in generic form (mlir-opt --mlir-print-op-generic)"
        super().__init__(offset, f"can't read the custom syntax of '{op}'; {advice}")
        self.op = op

    def at(self, place: Place) -> Error:
        error = UnknownSyntax(self.message, place)
        error.op = self.op
        return error


class Scanner:
    """`position` is the start of the next token, and `end` the end of the last one read.

    While `recording`, a hole is returned as a placeholder that holds its kind and its number in that kind.
    """

    def __init__(self, text: str, position: int = 0, *, recording: bool = False) -> None:
        self.text = text
        self.recording = recording
        self.holes: list[tuple[Hole, int, int]] = []
        self._hole_counts = [0] * len(Hole)
        self._depth = 0
        self.advance(position)

    def advance(self, end: int) -> None:
        self.end = end
        self.position: int = _TRIVIA.match(self.text, end).end()  # type: ignore[union-attr]

    def fail(self, message: str, offset: int | None = None) -> NoReturn:
        raise ParseError(self.position if offset is None else offset, message)

    def expected(self, what: str) -> NoReturn:
        if found := _NEXT_TOKEN.match(self.text, self.position):
            self.fail(f"expected {what}, found {found[0]!r}")
        self.fail(f"expected {what}, but the text ends here", self.end)

    def peek(self, token: str) -> bool:
        if not self.text.startswith(token, self.position):
            return False
        return not (token[-1].isalnum() and _WORD_PART.match(self.text, self.position + len(token)))

    def peek_all(self, tokens: Iterable[str]) -> bool:
        end = self.end
        found = all(map(self.accept, tokens))
        self.advance(end)
        return found

    def accept(self, token: str) -> bool:
        if not self.text.startswith(token, self.position) or (token[-1].isalnum() and not self.peek(token)):
            return False
        self.advance(self.position + len(token))
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            self.expected(f"'{token}'")

    def match(self, pattern: re.Pattern[str]) -> str | None:
        found = pattern.match(self.text, self.position)
        if found is None:
            return None
        self.advance(found.end())
        return found[0]

    def require(self, pattern: re.Pattern[str], what: str) -> str:
        return self.match(pattern) or self.expected(what)

    def word(self, what: str = "a keyword") -> str:
        return self.require(_BARE_ID, what)

    def integer(self) -> int:
        digits = self.require(_INTEGER, "an integer")
        return int(digits, 16 if "x" in digits else 10)

    def separated(self, item: Callable[[], T], run: Callable[[], list[T]] = list) -> list[T]:
        """One or more items, with commas between. `run` may read many at once, each with its comma."""
        items = [*run(), item()]
        while self.accept(","):
            items += (*run(), item())
        return items

    def enclosed(self, opener: str, item: Callable[[], T], run: Callable[[], list[T]] = list) -> list[T]:
        """Any number of items in brackets."""
        self.open(opener)
        closer = _CLOSERS[opener]
        items = [] if self.peek(closer) else self.separated(item, run)
        self.close(closer, "',' or ")
        return items

    def open(self, bracket: str) -> None:
        """Expects a bracket in which the grammar may recurse."""
        self._depth += 1
        if self._depth > _USUAL_DEPTH:
            if self._depth > MAX_DEPTH:
                self.fail(f"brackets are nested more than {MAX_DEPTH:,} deep")
            # Calls among Python functions take no C stack, so this is safe; and few inputs get here.
            sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_DEPTH * _FRAMES_PER_LEVEL))
        self.expect(bracket)

    def close(self, bracket: str, alternatives: str = "") -> None:
        self._depth -= 1
        if not self.accept(bracket):
            self.expected(f"{alternatives}'{bracket}'")

    def balanced(self, *, comparisons: bool = False) -> str:
        """The text, as written, from the bracket that comes next to its partner."""
        start, unclosed = self.position, []
        for token in (_BRACKET_OR_COMPARISON if comparisons else _BRACKET).finditer(self.text, start):
            found = token[0]
            if found in _CLOSERS:
                unclosed.append(_CLOSERS[found])
            elif found == '"':
                self._bad_string(token.start())
            elif len(found) == 1:
                if found != (wanted := unclosed.pop()):
                    self.fail(f"expected '{wanted}', found '{found}'", token.start())
                if not unclosed:
                    self.advance(token.end())
                    return self.text[start : self.end]
        self.fail(f"this '{self.text[start]}' is never closed", start)

    def literal_string(self, what: str = "a string") -> str:
        """A string whose content matters to the grammar, and so is no hole."""
        if not self.peek('"'):
            self.expected(what)
        return canonical.requote(self.match(_STRING) or self._bad_string(self.position))

    def string(self) -> str:
        start = self.position
        return self.hole(Hole.STRING, start, self.literal_string())

    def _bad_string(self, offset: int) -> NoReturn:
        self.fail("this string has a bad escape, or doesn't end on its line", offset)

    def optional_hole(self, kind: Hole) -> str | None:
        start = self.position
        found = self.match(_HOLES[kind])
        return None if found is None else self.hole(kind, start, found)

    def hole(self, kind: Hole, start: int, text: str, end: int | None = None) -> str:
        """Notes the text from `start` to the last token's end as a hole, and returns what stands for it."""
        if not self.recording:
            return text
        self.holes.append((kind, start, self.end if end is None else end))
        self._hole_counts[kind] += 1
        return f"{OPEN}{int(kind)}{self._hole_counts[kind] - 1}{CLOSE}"

    def holes_of(self, kind: Hole, matches: Iterable[re.Match[str]]) -> list[str]:
        """Like `hole` for each, but quicker."""
        if not self.recording:
            return [found[0] for found in matches]
        before = len(self.holes)
        self.holes += [(kind, *found.span()) for found in matches]
        numbers = range(self._hole_counts[kind], self._hole_counts[kind] + len(self.holes) - before)
        self._hole_counts[kind] = numbers.stop
        return [*map(f"{OPEN}{kind:d}{{}}{CLOSE}".format, numbers)]

    def with_literals(self, start: int, end: int) -> str:
        """Text that is in its one spelling already, with its strings and integers noted as holes."""
        if not self.recording:
            return self.text[start:end]

        def hole(found: re.Match[str]) -> str:
            first, last = start + found.start(), start + found.end()
            if found[0].startswith('"'):
                return self.hole(Hole.STRING, first, "", last)
            return self.hole(Hole.INTEGER, first, "", last) + INTEGER_END

        return _LITERAL.sub(hole, self.text[start:end])

    def unrecorded(self, read: Callable[[], T]) -> T:
        recording, self.recording = self.recording, False
        try:
            return read()
        finally:
            self.recording = recording

    def replay(self, holes: list[tuple[Hole, int, int]], end: int) -> None:
        """Skips text in which an earlier reading found these holes."""
        self.holes += holes
        for kind, _, _ in holes:
            self._hole_counts[kind] += 1
        self.advance(end)

    def rewind(self, position: int, holes: int) -> None:
        """Goes back to an earlier token, when only the first `holes` holes had been noted."""
        while len(self.holes) > holes:
            self._hole_counts[self.holes.pop()[0]] -= 1
        self.advance(position)
