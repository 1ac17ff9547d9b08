"""The commands that write programs out for other tools and for people."""

import sys
from pathlib import Path
from typing import Any

import click

from graphstore.cli.options import PATH, output_option, parameters_option, source_argument, spared
from graphstore.cli.terminal import tell
from graphstore.errors import counted
from graphstore.formats import CLUSTERINGS, DRAWING_FORMATS, MOST_NODES, TABLE_FORMATS
from graphstore.store import Store

_program_option = click.option("--program", metavar="NAME", help="Only this program.")


@click.command()
@source_argument
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--format", type=click.Choice(TABLE_FORMATS), default="parquet", show_default=True)
@click.option("--table", "tables", multiple=True, metavar="LABEL", help="Only this table, such as Op or FEEDS.")
def export(programs: Store, folder: Path, format: str, tables: tuple[str, ...]) -> None:
    """Write each table of the graph as a Parquet, Arrow or CSV file."""
    written = programs.export(folder, format, tables=tables or None)
    tell(f"Wrote {counted(len(written), 'table')} to {folder}.")


@click.command()
@source_argument
@click.argument("cypher", metavar="[CYPHER|NAME|FILE.cypher]", required=False)
@parameters_option
@_program_option
@click.option(
    "--slice",
    "direction",
    type=click.Choice(["backward", "forward"]),
    help="Add all that those ops depend on, or all that depends on them.",
)
@click.option("--around", type=click.IntRange(0, 100), default=0, metavar="N", help="Add the ops within N edges.")
@click.option("--cluster", type=click.Choice(CLUSTERINGS), help="By default scope if there are any, and else region.")
@click.option(
    "--most", type=click.IntRange(1), default=MOST_NODES, show_default=True, help="Fold the graph to this many nodes."
)
@click.option("--depth", type=click.IntRange(1), metavar="N", help="Fold it to N levels of scope, however small it is.")
@click.option("--across", is_flag=True, help="Lay it out from left to right.")
@click.option("--format", type=click.Choice(DRAWING_FORMATS), help="By default the file's suffix, and else DOT.")
@output_option("Write to a .svg, .png, .pdf or .dot file.")
def draw(
    programs: Store,
    cypher: str | None,
    parameters: dict[str, Any],
    direction: str | None,
    format: str | None,
    output: Path | None,
    **options: Any,
) -> None:
    """Draw the ops that a query returns, or all of them.

    All but DOT needs Graphviz.
    """
    if direction is None:
        drawing = programs.draw(cypher, parameters, **options)
    elif cypher is None:
        raise click.UsageError("--slice needs a query for the ops to start from.")
    else:
        drawing = programs.draw(programs.slice(cypher, parameters, forward=direction == "forward"), **options)
    if output:
        drawing.save(output, format)
        tell(f"Drew {drawing.summary} in {output}.")
    else:
        sys.stdout.buffer.write(drawing.render(format or "dot"))
        sys.stdout.flush()


@click.command()
@source_argument
@_program_option
@click.option("-o", "--output", type=PATH, default="report.html", show_default=True, help="Write to this file.")
def report(programs: Store, program: str | None, output: Path) -> None:
    """Write an HTML page of the ops, FLOPs, bytes, memory and critical path.

    It works offline, and needs the extra [report] to write.
    """
    programs.report(spared(output), program=program)
    tell(f"Wrote {output}.")


COMMANDS = [export, draw, report]
