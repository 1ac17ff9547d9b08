"""What all directives share, and those that only arrange others."""

import re
from collections.abc import Callable, Iterable, Mapping

from graphstore.syntax.form import Form
from graphstore.syntax.parser import Parser
from graphstore.syntax.writer import Writer


class Directive:
    def parse(self, parser: Parser, op: Form) -> None:
        raise NotImplementedError

    def print(self, writer: Writer, op: Form) -> None:
        raise NotImplementedError

    def comes_next(self, parser: Parser) -> bool:
        """Asked of the first directive in a `Maybe`."""
        raise NotImplementedError

    def has_content(self, writer: Writer, op: Form) -> bool:
        """Whether a `Maybe` that holds this directive is worth printing."""
        return False


class Text(Directive):
    """Keywords and punctuation, printed with the spacing given. A plain string stands for this."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = re.findall(r"\w+|->|\S", text)
        # A comma alone can't tell two optional parts apart, but the word after it can.
        self._telling = self.tokens[: 2 if text.startswith(",") else 1]

    def parse(self, parser: Parser, op: Form) -> None:
        for token in self.tokens:
            parser.expect(token)

    def print(self, writer: Writer, op: Form) -> None:
        writer.write(self.text)

    def comes_next(self, parser: Parser) -> bool:
        return parser.peek_all(self._telling)


class Sequence(Directive):
    def __init__(self, *parts: Directive | str) -> None:
        self.parts = [Text(part) if isinstance(part, str) else part for part in parts]

    def parse(self, parser: Parser, op: Form) -> None:
        for part in self.parts:
            part.parse(parser, op)

    def print(self, writer: Writer, op: Form) -> None:
        for part in self.parts:
            part.print(writer, op)

    def comes_next(self, parser: Parser) -> bool:
        first = next(part for part in self.parts if not isinstance(part, Text) or part.tokens)
        return first.comes_next(parser)

    def has_content(self, writer: Writer, op: Form) -> bool:
        return any(part.has_content(writer, op) for part in self.parts)


class Maybe(Sequence):
    """Parsed if its first part comes next; printed if any part has content."""

    def parse(self, parser: Parser, op: Form) -> None:
        if self.comes_next(parser):
            super().parse(parser, op)

    def print(self, writer: Writer, op: Form) -> None:
        if self.has_content(writer, op):
            super().print(writer, op)


class Syntax(Sequence):
    """All that follows an op's name. If it `folds`, it may stand for the op in its region too."""

    def __init__(
        self,
        name: str,
        *parts: Directive | str,
        printed_if: Callable[[Form], bool] | None = None,
        folds: bool = False,
    ) -> None:
        super().__init__(*parts)
        self.name = name
        self.printed_if = printed_if
        self.folds = folds


def syntaxes_of(dialect: str, described: Mapping[str, Iterable[Directive | str]]) -> list[Syntax]:
    """From descriptions, each listed under the names of the ops that share it."""
    shared = {names: Sequence(*parts) for names, parts in described.items()}
    return [Syntax(f"{dialect}.{name}", *whole.parts) for names, whole in shared.items() for name in names.split()]
