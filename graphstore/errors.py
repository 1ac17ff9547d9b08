"""The one exception that bad input and failed passes raise, and how it reads."""

from dataclasses import dataclass

# Real programs have megabyte lines, so only this many characters each side of the caret are shown.
_EXCERPT_REACH = 80


@dataclass(frozen=True)
class Place:
    """A position in a text, counted from 1 (0 is unknown), with the text of its line where that is known."""

    file: str
    line: int
    column: int
    text: str | None = None

    @classmethod
    def at(cls, file: str, text: str, offset: int) -> "Place":
        start = text.rfind("\n", 0, offset) + 1
        end = text.find("\n", offset)
        line = text[start : end if end >= 0 else None]
        return cls(file, text.count("\n", 0, offset) + 1, offset - start + 1, line)

    def excerpt(self) -> str:
        """The line, with a caret under the column; empty when the line is unknown."""
        if self.text is None:
            return ""
        text = self.text.rstrip()
        before, after = text[: self.column - 1], text[self.column - 1 :]
        if len(before) > _EXCERPT_REACH:
            before = "..." + before[-_EXCERPT_REACH:]
        if len(after) > _EXCERPT_REACH:
            after = after[:_EXCERPT_REACH] + "..."
        return f"\n{printable(before + after)}\n{' ' * len(before)}^"


class Error(Exception):
    """Bad input, or a pass that failed. Nothing was changed."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message, place)
        self.message = message
        self.place = place

    def __str__(self) -> str:
        if self.place is None:
            return f"error: {printable(self.message)}"
        place = self.place
        position = f":{place.line}:{place.column}" if place.line else ""
        return f"{printable(place.file)}{position}: error: {printable(self.message)}{place.excerpt()}"


def printable(text: str) -> str:
    """The text with spaces for control characters, which a terminal would act on."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
