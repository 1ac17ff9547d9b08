"""The commands that write a store."""

from pathlib import Path
from typing import Any

import click

from graphstore import store
from graphstore.cli.options import PATH, reading_options
from graphstore.cli.passing import TakesPassFlags, pipeline_options, show_reports
from graphstore.cli.terminal import tell
from graphstore.errors import counted

_store_argument = click.argument("target", metavar="STORE", type=PATH)


@click.command()
@_store_argument
@click.argument("files", metavar="FILE|DIR...", nargs=-1, required=True, type=PATH)
@click.option("--name", help="The program's name; by default the file's, up to its first dot.")
@click.option("--replace", is_flag=True, help="Replace programs of the same name.")
@reading_options
def load(target: Path, files: tuple[Path, ...], name: str | None, replace: bool, via: str | None, split: bool) -> None:
    """Add MLIR files to a store, which is made if need be."""
    with store.open(target, create=True) as programs:
        added = programs.load(*files, name=name, replace=replace, via=via, split=split)
    tell(f"Loaded {counted(len(added), 'program')} into {target}.")


@click.command()
@_store_argument
@click.argument("names", metavar="PROGRAM|GLOB...", nargs=-1, required=True)
def remove(target: Path, names: tuple[str, ...]) -> None:
    """Take programs out of a store."""
    with store.open(target) as programs:
        tell(f"Removed {counted(len(programs.remove(*names)), 'program')}.")


@click.command(cls=TakesPassFlags, options_metavar="[--PASS[=OPTIONS]]... [OPTIONS]")
@_store_argument
@pipeline_options
@click.option("--program", metavar="GLOB", help="Only the programs whose names match.")
@click.option("-o", "--output", type=PATH, metavar="NEW", help="Write the result as this store, and leave STORE.")
def transform(
    target: Path,
    pipelines: tuple[str, ...],
    parameters: dict[str, Any],
    program: str | None,
    dry_run: bool,
    output: Path | None,
    report: bool,
) -> None:
    """Run passes on the programs of a store."""
    if not pipelines:
        raise click.UsageError("Name the passes to run, with -p.")
    with store.open(target) as opened:
        elsewhere = output and output.resolve() != target.resolve()
        programs = opened.copy() if elsewhere else opened
        reports = programs.transform(*pipelines, program=program, parameters=parameters, dry_run=dry_run)
        if output and elsewhere and not dry_run:
            programs.save(output)
    show_reports(reports, report=report, dry_run=dry_run)


COMMANDS = [load, remove, transform]
