"""Reads statements from a person at a terminal, or from a script."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import click
from prompt_toolkit import PromptSession
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import PygmentsLexer

from graphstore import queries
from graphstore.cli.completion import CypherCompleter
from graphstore.cli.terminal import tell
from graphstore.cypher.tokens import Cypher
from graphstore.errors import Error
from graphstore.store import Store


def is_complete(text: str) -> bool:
    """Cypher ends with a semicolon. A command, or the name of a query or its file, is one line."""
    text = text.strip()
    if not text or text.startswith(":") or text in queries.names() or (text.endswith(".cypher") and "\n" not in text):
        return True
    try:
        tokens = Cypher(text).tokens
    except Error:
        return False
    return not tokens or tokens[-1].key == ";"


def from_script(lines: Iterable[str]) -> Iterator[str]:
    statement = ""
    for line in lines:
        statement += line
        if is_complete(statement):
            yield statement
            statement = ""
    yield statement


def from_terminal(programs: Store, commands: Mapping[str, str]) -> Iterator[str]:
    keys = KeyBindings()

    @keys.add("enter")
    def _(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        # An empty line ends a statement too, so that one with an unclosed quote can be left.
        if is_complete(buffer.text) or (buffer.text.endswith("\n") and buffer.document.is_cursor_at_the_end):
            buffer.validate_and_handle()
        else:
            buffer.newline()

    session: PromptSession[str] = PromptSession(
        "cypher> ",
        prompt_continuation="   ...> ",
        multiline=True,
        key_bindings=keys,
        history=_history(),
        completer=CypherCompleter(programs, commands),
        lexer=PygmentsLexer.from_filename("query.cypher"),
    )
    while True:
        try:
            yield session.prompt()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return


def _history() -> History:
    path = Path(click.get_app_dir("graphstore"), "history")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
    except OSError as error:
        tell(f"The history won't be kept: can't write {path}: {error.strerror}")
        return InMemoryHistory()
    return FileHistory(path)
