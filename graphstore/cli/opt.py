"""The command that runs passes from text to text."""

from collections.abc import Iterable
from pathlib import Path

import click

from graphstore import store
from graphstore.cli.options import PATH, generic_option, output_option, reading_options
from graphstore.cli.output import write_text
from graphstore.cli.terminal import tell
from graphstore.reports import PassReport

PIPELINE_HELP = "Passes in MLIR's syntax, such as 'func.func(a{option=value}),b'."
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


def show_reports(reports: Iterable[PassReport], *, report: bool, dry_run: bool) -> None:
    for pass_report in reports:
        if dry_run:
            click.echo(pass_report)
        else:
            tell(pass_report, always=report)


@click.command(cls=_TakesPassFlags, options_metavar="[--PASS[=OPTIONS]]... [OPTIONS]")
@click.argument("file", metavar="FILE|-", type=PATH)
@click.option("-p", "--pass-pipeline", "pipelines", multiple=True, metavar="PIPELINE", help=PIPELINE_HELP)
@generic_option
@report_option
@reading_options
@output_option("Write to this file.")
def opt(
    file: Path,
    pipelines: tuple[str, ...],
    generic: bool,
    report: bool,
    via: str | None,
    split: bool,
    output: Path | None,
) -> None:
    """Run passes on an MLIR file, and print the result.

    `graphstore passes` lists the passes.
    """
    with store.read(file, via=via, split=split) as program:
        for pipeline in pipelines:
            show_reports(program.transform(pipeline), report=report, dry_run=False)
        write_text(program.mlir_chunks(generic=generic), output)
