"""The commands that run passes or write a store."""

from pathlib import Path

import click

from graphstore import store
from graphstore.cli.inspecting import PATH, generic_option
from graphstore.cli.output import output_option, write_text
from graphstore.cli.terminal import tell
from graphstore.errors import counted

_PIPELINE_HELP = "Passes in MLIR's syntax, such as 'func.func(a{option=value}),b'."
report_option = click.option("--report", is_flag=True, help="Say what each pass changed, even when not on a terminal.")


class _TakesPassFlags(click.Command):
    """Reads each `--PASS[=OPTIONS]` as `-p 'PASS{OPTIONS}'`, so that all passes run in the order given."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own = {name: parameter for parameter in self.get_params(ctx) for name in parameter.opts}
        rewritten: list[str] = []
        is_value = False
        for place, argument in enumerate(args):
            flag, _, options = argument.partition("=")
            if argument == "--" and not is_value:
                rewritten += args[place:]
                break
            if not is_value and flag.startswith("--") and flag not in own and self._is_pass(flag[2:], ctx):
                rewritten += ["-p", f"{flag[2:]}{{{options}}}"]
            else:
                rewritten.append(argument)
            is_value = not is_value and argument in own and not getattr(own[argument], "is_flag", True)
        return super().parse_args(ctx, rewritten)

    def _is_pass(self, name: str, ctx: click.Context) -> bool:
        from graphstore.passes.catalogue import pass_names

        if name not in pass_names():
            flags = [f"--{name}" for name in pass_names()] + [flag for p in self.get_params(ctx) for flag in p.opts]
            raise click.NoSuchOption(f"--{name}", possibilities=flags, ctx=ctx)
        return True


@click.command(cls=_TakesPassFlags, options_metavar="[--PASS[=OPTIONS]]... [OPTIONS]")
@click.argument("file", metavar="FILE|-", type=PATH)
@click.option("-p", "--pass-pipeline", "pipelines", multiple=True, metavar="PIPELINE", help=_PIPELINE_HELP)
@generic_option
@report_option
@output_option("Write to this file.")
def opt(file: Path, pipelines: tuple[str, ...], generic: bool, report: bool, output: Path | None) -> None:
    """Run passes on an MLIR file, and print the result.

    `graphstore passes` lists the passes.
    """
    from graphstore.passes.pipeline import parse_pipeline

    for pipeline in pipelines:
        parse_pipeline(pipeline)
    with store.read(file) as program:
        for pipeline in pipelines:
            for pass_report in program.transform(pipeline):
                tell(pass_report, always=report)
        write_text(program.mlir_chunks(generic=generic), output)


@click.command()
@click.argument("target", metavar="STORE", type=PATH)
@click.argument("files", metavar="FILE|DIR...", nargs=-1, required=True, type=PATH)
@click.option("--name", help="The program's name; by default the file's, up to its first dot.")
@click.option("--replace", is_flag=True, help="Replace programs of the same name.")
def load(target: Path, files: tuple[Path, ...], name: str | None, replace: bool) -> None:
    """Add MLIR files to a store, which is made if need be."""
    with store.open(target, create=True) as programs:
        added = programs.load(*files, name=name, replace=replace)
    tell(f"Loaded {counted(len(added), 'program')} into {target}.")


@click.command()
@click.argument("target", metavar="STORE", type=PATH)
@click.option("-p", "--pass-pipeline", "pipeline", required=True, metavar="PIPELINE", help=_PIPELINE_HELP)
@click.option("--program", default="*", metavar="GLOB", help="Only the programs whose names match.")
@click.option("--dry-run", is_flag=True, help="Print what would change, and change nothing.")
@report_option
def transform(target: Path, pipeline: str, program: str, dry_run: bool, report: bool) -> None:
    """Run passes on the programs of a store."""
    with store.open(target) as programs:
        for pass_report in programs.transform(pipeline, program=program, dry_run=dry_run):
            if dry_run:
                click.echo(pass_report)
            else:
                tell(pass_report, always=report)


COMMANDS = [opt, load, transform]
