"""The commands that only read."""

import json
from pathlib import Path
from typing import Any

import click

from graphstore import store
from graphstore.cli.output import format_option, output_option, write_result, write_rows, write_text
from graphstore.cli.terminal import tell
from graphstore.errors import counted
from graphstore.stats import GROUPINGS, stats_query

PATH = click.Path(path_type=Path, readable=False)
generic_option = click.option("--generic", is_flag=True, help="Print every op in MLIR's generic form.")


def _parameters(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    parameters = {}
    for entry in given:
        name, equals, value = entry.partition("=")
        if not equals:
            raise click.BadParameter(f"{entry!r} is not NAME=VALUE")
        try:
            parameters[name] = json.loads(value)
        except ValueError:
            parameters[name] = value
    return parameters


parameters_option = click.option(
    "--param",
    "parameters",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_parameters,
    help="The value of $NAME: JSON, or else text.",
)


@click.command()
@click.argument("source", type=PATH)
@click.argument("cypher", metavar="CYPHER|NAME|FILE.cypher")
@parameters_option
@format_option
@output_option("Write to a .parquet, .csv or .json file.")
def query(source: Path, cypher: str, parameters: dict[str, Any], format: str | None, output: Path | None) -> None:
    """Run a Cypher query on a store or an MLIR file."""
    with store.open_source(source) as programs:
        write_result(programs.execute(cypher, parameters), format, output)


@click.command()
@click.argument("source", type=PATH)
@click.option("--by", type=click.Choice(list(GROUPINGS)), default="name", show_default=True, help="What to count by.")
@format_option
def stats(source: Path, by: str, format: str | None) -> None:
    """Count the ops of a store or an MLIR file."""
    with store.open_source(source) as programs:
        write_result(programs.execute(stats_query(by)), format)


@click.command("print")
@click.argument("source", metavar="STORE", type=PATH)
@click.argument("program", required=False)
@generic_option
@output_option("Write to this file.")
def print_(source: Path, program: str | None, generic: bool, output: Path | None) -> None:
    """Print a program of a store as MLIR."""
    with store.open_source(source) as programs:
        write_text(programs.mlir_chunks(program, generic=generic), output)


@click.command()
@click.argument("source", type=PATH)
@click.argument("folder", metavar="DIR", type=PATH)
def export(source: Path, folder: Path) -> None:
    """Write each table of the graph as a Parquet file."""
    with store.open_source(source) as programs:
        tell(f"Wrote {counted(len(programs.export(folder)), 'table')} to {folder}.")


@click.command()
@click.argument("name", required=False)
@format_option
def passes(name: str | None, format: str | None) -> None:
    """List the passes, or describe one and its options."""
    from graphstore.passes.catalogue import pass_named, pass_names

    if name is None:
        kinds = map(pass_named, pass_names())
        rows = [(kind.name, kind.anchor or "any", kind.help().partition("\n")[0]) for kind in kinds]
        write_rows(("pass", "runs on", "summary"), rows, format or "table")
        return
    kind = pass_named(name)
    click.echo(kind.help())
    for option, field in kind.options().items():
        default = ",".join(field.default) if isinstance(field.default, tuple) else json.dumps(field.default)
        click.echo(f"\n  {option}={default}\n      {field.metadata['help']}")


COMMANDS = [query, stats, print_, export, passes]
