"""The arguments and options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from graphstore import store
from graphstore.cypher.parameters import parameter_value
from graphstore.engine.storefile import is_kuzu_file
from graphstore.errors import Error

Command = Callable[..., None]

PATH = click.Path(path_type=Path, readable=False)

generic_option = click.option("--generic", is_flag=True, help="Print every op in MLIR's generic form.")
format_option = click.option(
    "--format", type=click.Choice(["table", "csv", "json"]), help="By default a table on a terminal, and else CSV."
)


def _parameters(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    if malformed := [entry for entry in given if "=" not in entry]:
        raise click.BadParameter(f"{malformed[0]!r} is not NAME=VALUE")
    return {name: parameter_value(value) for name, _, value in (entry.partition("=") for entry in given)}


parameters_option = click.option(
    "--param",
    "parameters",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_parameters,
    help="The value of $NAME: JSON, or else text.",
)


def output_option(help: str) -> Callable[[Command], Command]:
    path = click.Path(dir_okay=False, readable=False, path_type=Path)
    return click.option("-o", "--output", type=path, callback=_spares_stores, help=help)


def _spares_stores(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    return None if path is None or str(path) == "-" else spared(path)


def spared(path: Path) -> Path:
    """The path of an output, unless a store is there."""
    if is_kuzu_file(path):
        raise Error(f"{path} is a store, and won't be overwritten")
    return path


def reading_options(command: Command) -> Command:
    via = click.option("--via", metavar="'TOOL ARGS'", help="Read MLIR files through this mlir-opt-like command.")
    split = click.option(
        "--split-input-file", "split", is_flag=True, help="Make each chunk, or each dump of a log, a program."
    )
    return via(split(command))


def source_argument(command: Command) -> Command:
    """Takes SOURCE and how to read it, and gives the command the open store."""

    @functools.wraps(command)
    def with_store(source: Path, via: str | None, split: bool, **options: Any) -> None:
        with store.open_source(source, via=via, split=split) as programs:
            command(programs, **options)

    return click.argument("source", type=PATH)(reading_options(with_store))
