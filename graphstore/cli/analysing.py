"""The commands that answer questions about programs."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from graphstore.analytics.api import LONGEST_PATTERN, PATH_MEASURES
from graphstore.analytics.counts import GROUPINGS, counts_query
from graphstore.cli.frames import write_frame
from graphstore.cli.options import (
    PATH,
    Command,
    format_option,
    generic_option,
    output_option,
    parameters_option,
    reading_options,
    source_argument,
)
from graphstore.cli.output import write_result, write_text
from graphstore.cli.terminal import tell
from graphstore.errors import Error
from graphstore.store import Store, open_source


def _table_options(command: Command) -> Command:
    return format_option(output_option("Write to a .parquet, .csv or .json file.")(command))


def _entry_options(command: Command) -> Command:
    program = click.option("--program", metavar="GLOB", help="Only the programs whose names match.")
    function = click.option("--function", metavar="NAME", help="This function, rather than each entry function.")
    return program(function(command))


@click.command()
@source_argument
@click.option("--by", type=click.Choice(list(GROUPINGS)), default="name", show_default=True, help="What to count by.")
@click.option("--depth", type=click.IntRange(1), help="With --by scope: how many levels of a scope count.")
@click.option("--costs", is_flag=True, help="Add result bytes and FLOPs, and how much of each is unknown.")
@_table_options
def stats(programs: Store, by: str, depth: int | None, costs: bool, format: str | None, output: Path | None) -> None:
    """Count ops, and with --costs their bytes and FLOPs."""
    if depth and by != "scope":
        raise click.UsageError("--depth goes with --by scope")
    if costs:
        write_frame(programs.stats(by, depth=depth, costs=True), format, output)
    else:
        write_result(programs.execute(counts_query(by, depth)), format, output)
        tell("--costs adds bytes and FLOPs.")


@click.command("slice")
@source_argument
@click.argument("cypher", metavar="CYPHER|NAME|FILE.cypher")
@parameters_option
@click.option("--forward/--backward", help="What depends on the ops, or by default what they depend on.")
@click.option("--control/--no-control", default=True, help="Whether control tokens count; by default they do.")
@click.option("--extract", is_flag=True, help="Print the slice as an MLIR function, rather than list its ops.")
@generic_option
@_table_options
def slice_(
    programs: Store,
    cypher: str,
    parameters: dict[str, Any],
    extract: bool,
    generic: bool,
    format: str | None,
    output: Path | None,
    **direction: bool,
) -> None:
    """List what the ops that a query returns depend on, or what depends on them.

    The query returns ops or their ids: "MATCH (o:Op {name: 'tf.Softmax'}) RETURN o".
    """
    if extract:
        write_text(_chunks(programs.extract(cypher, parameters, **direction), generic), output)
    else:
        write_frame(programs.slice(cypher, parameters, **direction), format, output)


def _chunks(programs: Store, generic: bool) -> Iterator[bytes | memoryview]:
    for place, name in enumerate(programs.programs):
        yield b"// -----\n" if place else b""
        yield from programs.mlir_chunks(name, generic=generic)


@click.command("critical-path")
@source_argument
@click.option("--by", type=click.Choice(PATH_MEASURES), default="ops", show_default=True, help="What makes it long.")
@click.option("--levels", is_flag=True, help="Give the number of ops at each depth instead.")
@_entry_options
@_table_options
def critical_path(programs: Store, format: str | None, output: Path | None, **options: Any) -> None:
    """List the longest chain of dependent ops in each entry function."""
    if options["levels"] and options["by"] != "ops":
        raise click.UsageError("--levels goes with --by ops")
    write_frame(programs.critical_path(**options), format, output)


@click.command()
@source_argument
@click.option("--curve", is_flag=True, help="Give the live bytes at each op instead.")
@click.option("--keep-arguments", is_flag=True, help="Never free the entry function's arguments.")
@_entry_options
@_table_options
def memory(programs: Store, format: str | None, output: Path | None, **options: Any) -> None:
    """List the values that are live when each entry function holds the most bytes."""
    write_frame(programs.memory(**options), format, output)


@click.command()
@click.argument("old", type=PATH)
@click.argument("new", type=PATH)
@reading_options
@click.option("--by", type=click.Choice(list(GROUPINGS)), help="Show the counts side by side instead.")
@click.option("--costs", is_flag=True, help="The same, with bytes and FLOPs.")
@_table_options
def diff(
    old: Path,
    new: Path,
    by: str | None,
    costs: bool,
    format: str | None,
    output: Path | None,
    **reading: Any,
) -> None:
    """List the ops that NEW adds, removes and changes, whatever the names of values.

    Exit status: 0 the same, 1 different, 2 trouble.
    """
    try:
        with open_source(old, **reading) as before, open_source(new, **reading) as after:
            changes = before.diff(after)
            write_frame(before.diff(after, by=by, costs=costs) if by or costs else changes, format, output)
    except (Error, MemoryError) as error:
        click.echo(error if isinstance(error, Error) else Error("out of memory"), err=True)
        sys.exit(2)
    counts = dict(changes["change"].value_counts().rows())
    tell(", ".join(f"{counts.get(change, 0):,} {change}" for change in ("added", "removed", "changed")) + ".")
    sys.exit(1 if counts else 0)


@click.command()
@source_argument
@click.option("--length", type=click.IntRange(2, LONGEST_PATTERN), default=2, show_default=True, help="Ops in a chain.")
@click.option("--top", type=click.IntRange(1), default=20, show_default=True, help="How many chains to list.")
@_table_options
def patterns(programs: Store, length: int, top: int, format: str | None, output: Path | None) -> None:
    """List the most frequent chains of ops, each with the Cypher that finds it."""
    write_frame(programs.patterns(length, top=top), format, output)


COMMANDS = [stats, slice_, critical_path, memory, diff, patterns]
