"""The commands that read programs and change nothing."""

from pathlib import Path
from typing import Any

import click

from graphstore.cli.options import (
    format_option,
    generic_option,
    output_option,
    parameters_option,
    source_argument,
)
from graphstore.cli.output import write_result, write_rows, write_text
from graphstore.cli.terminal import tell
from graphstore.errors import counted
from graphstore.store import Store


@click.command()
@source_argument
@click.argument("cypher", metavar="CYPHER|NAME|FILE.cypher")
@parameters_option
@format_option
@output_option("Write to a .parquet, .arrow, .csv or .json file.")
@click.option(
    "--timeout", type=click.FloatRange(0, 1e6, min_open=True), metavar="SECONDS", help="Give up after this long."
)
@click.option("--explain", is_flag=True, help="Show how many rows survive each part of the query.")
def query(
    programs: Store,
    cypher: str,
    parameters: dict[str, Any],
    format: str | None,
    output: Path | None,
    timeout: float | None,
    explain: bool,
) -> None:
    """Run a Cypher query on a store or an MLIR file.

    `graphstore schema` shows what can be asked.
    """
    if explain:
        counts = programs.explain(cypher, parameters, timeout=timeout)
        write_rows(counts.columns, counts.iter_rows(), format)
    else:
        write_result(programs.execute(cypher, parameters, timeout=timeout), format, output)


@click.command("list")
@source_argument
@format_option
def list_(programs: Store, format: str | None) -> None:
    """List the programs of a store."""
    write_result(programs.execute("programs"), format)


@click.command("print")
@source_argument
@click.argument("program", required=False)
@generic_option
@output_option("Write to this file.")
def print_(programs: Store, program: str | None, generic: bool, output: Path | None) -> None:
    """Print a program of a store as MLIR."""
    write_text(programs.mlir_chunks(program, generic=generic), output)


@click.command()
@source_argument
def verify(programs: Store) -> None:
    """Check that a store or an MLIR file is well formed."""
    if programs.path:
        programs.verify()
    tell(f"No fault in {counted(len(programs.programs), 'program')}.")


COMMANDS = [query, list_, print_, verify]
