"""The command that runs one query after another."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from graphstore import queries
from graphstore.cli import describing
from graphstore.cli.options import format_option, source_argument, spared
from graphstore.cli.output import write_result, write_rows
from graphstore.cli.terminal import tell
from graphstore.cypher.parameters import parameter_value
from graphstore.cypher.tokens import Cypher
from graphstore.errors import Error, counted
from graphstore.store import Store


class _Session:
    """A command's docstring is its help."""

    def __init__(self, programs: Store, format: str | None) -> None:
        self._programs = programs
        self._format = format
        self._parameters: dict[str, Any] = {}
        self._last = ""
        commands = (self.help, self.schema, self.queries, self.param, self.explain, self.save, self.draw, self.quit)
        self._commands: dict[str, Callable[[str], None]] = {f":{command.__name__}": command for command in commands}
        self.command_help = {name: command.__doc__ or "" for name, command in self._commands.items()}

    def run(self, statement: str) -> None:
        statement = statement.strip().removesuffix(";")
        if statement.startswith(":"):
            name, _, argument = statement.partition(" ")
            if name not in self._commands:
                raise Error(f"there is no command {name}; :help lists them")
            self._commands[name](argument.strip())
        elif Cypher(statement).tokens:
            self._last, started = statement, time.monotonic()
            result = self._programs.execute(*self._query())
            seconds = time.monotonic() - started
            write_result(result, self._format)
            tell(f"({seconds:.2f} s)")

    def _query(self) -> tuple[str, dict[str, Any]]:
        """The last one, with those of the parameters that it has."""
        if not self._last:
            raise Error("run a query first")
        wanted = queries.resolved(self._last).parameters
        return self._last, {name: value for name, value in self._parameters.items() if name in wanted}

    def help(self, _: str) -> None:
        """list these commands"""
        write_rows(("command", "does"), self.command_help.items(), "table")

    def schema(self, _: str) -> None:
        """show the graph's nodes, edges and properties"""
        click.get_current_context().invoke(describing.schema, format=self._format)

    def queries(self, name: str) -> None:
        """[NAME]: list the named queries, or print one"""
        click.get_current_context().invoke(describing.queries_, name=name or None, format=self._format)

    def param(self, setting: str) -> None:
        """NAME=VALUE: set $NAME for the queries to come"""
        name, equals, value = setting.partition("=")
        if not equals:
            raise Error("write :param NAME=VALUE")
        self._parameters[name.strip()] = parameter_value(value.strip())

    def explain(self, _: str) -> None:
        """show how many rows survive each part of the last query"""
        counts = self._programs.explain(*self._query())
        write_rows(counts.columns, counts.iter_rows(), self._format)

    def save(self, file: str) -> None:
        """FILE: write the last query's rows as .parquet, .arrow, .csv or .json"""
        write_result(self._programs.execute(*self._query()), None, _output(file))

    def draw(self, file: str) -> None:
        """FILE: draw the last query's ops as .svg, .png, .pdf or .dot"""
        self._programs.draw(*self._query()).save(_output(file))

    def quit(self, _: str) -> None:
        """leave, as Ctrl-D does"""
        click.get_current_context().exit()


def _output(file: str) -> Path:
    if not file:
        raise Error("name the file to write")
    return spared(Path(file).expanduser())


@click.command()
@source_argument
@format_option
def shell(programs: Store, format: str | None) -> None:
    """Run queries at a prompt, with history and completion.

    Statements that are piped in run in turn, up to the first that fails.
    """
    from graphstore.cli import prompt

    session = _Session(programs, format)
    if not sys.stdin.isatty():
        for statement in prompt.from_script(sys.stdin):
            session.run(statement)
        return
    tell(f"{counted(len(programs.programs), 'program')}. End a query with ';'. Tab completes, and :help says more.")
    for statement in prompt.from_terminal(programs, session.command_help):
        try:
            session.run(statement)
        except Error as error:
            click.echo(error, err=True)
        except KeyboardInterrupt:
            tell("Stopped.")
