"""The command that runs passes from text to text."""

from pathlib import Path
from typing import Any

import click

from graphstore.cli.options import PATH, generic_option, output_option, reading_options
from graphstore.cli.output import write_text
from graphstore.cli.passing import TakesPassFlags, pipeline_options, show_reports
from graphstore.cli.terminal import tell
from graphstore.errors import counted
from graphstore.facts import added_facts


@click.command(cls=TakesPassFlags, options_metavar="[--PASS[=OPTIONS]]... [OPTIONS]")
@click.argument("files", metavar="FILE|DIR|-...", nargs=-1, required=True, type=PATH)
@pipeline_options
@generic_option
@reading_options
@output_option("Write to this file.")
@click.option("--out-dir", type=PATH, metavar="DIR", help="Write each file's output here, and go on past bad files.")
@click.option(
    "-j", "--jobs", type=click.IntRange(1, 1024), help="Processes for --out-dir; by default one for each core."
)
@click.option("--scheduler", metavar="ADDRESS", help="Run --out-dir's work on this Dask cluster.")
def opt(
    files: tuple[Path, ...],
    output: Path | None,
    out_dir: Path | None,
    jobs: int | None,
    scheduler: str | None,
    report: bool,
    dry_run: bool,
    **settings: Any,
) -> None:
    """Run passes on MLIR files, and print the result.

    `graphstore passes` lists the passes.
    """
    from graphstore.batch.job import Job
    from graphstore.inputs.files import sources_in

    if out_dir and output:
        raise click.UsageError("Give -o or --out-dir, not both.")
    if not out_dir and (jobs or scheduler or (not dry_run and (len(files) > 1 or files[0].is_dir()))):
        raise click.UsageError("Several files, --jobs and --scheduler need --out-dir.")
    job = Job(facts=added_facts(), **settings)
    stages = job.stages()
    if out_dir and not dry_run:
        from graphstore.batch.outputs import planned_outputs
        from graphstore.batch.running import run_batch

        outputs, failures = planned_outputs(files, out_dir), 0
        for error in run_batch(job, outputs, jobs=jobs, scheduler=scheduler):
            click.echo(error, err=True)
            failures += 1
        tell(f"Wrote {len(outputs) - failures:,} of {counted(len(outputs), 'file')} to {out_dir}.", always=report)
        click.get_current_context().exit(1 if failures else 0)
    tables, reports = job.transformed(sources_in(files), stages)
    show_reports(reports, report=report, dry_run=dry_run)
    if not dry_run:
        write_text(job.chunks(tables), output)
