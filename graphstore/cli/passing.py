"""What the commands that run passes share."""

from collections.abc import Iterable

import click

from graphstore.cli.options import Command, parameters_option
from graphstore.cli.terminal import tell
from graphstore.errors import printable
from graphstore.facts import add_facts
from graphstore.reports import PassReport

_MATCHES_SHOWN = 50


def _add_facts(_: click.Context, __: click.Parameter, paths: tuple[str, ...]) -> None:
    for path in paths:
        add_facts(path)


def pipeline_options(command: Command) -> Command:
    options = (
        click.option(
            "-p",
            "--pass-pipeline",
            "pipelines",
            multiple=True,
            metavar="PIPELINE",
            help="Passes and rule files in MLIR's syntax, such as 'func.func(a{option=value}),rule.cypher'.",
        ),
        parameters_option,
        click.option(
            "--facts",
            multiple=True,
            metavar="FILE.tsv",
            callback=_add_facts,
            expose_value=False,
            help="Facts about the ops of your own dialect.",
        ),
        click.option("--dry-run", is_flag=True, help="Print what would change, and write nothing."),
        click.option("--report", is_flag=True, help="Say what each pass changed, even when not on a terminal."),
    )
    for option in reversed(options):
        command = option(command)
    return command


class TakesPassFlags(click.Command):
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
        from graphstore.pipelines.catalogue import pass_names

        if name not in pass_names():
            flags = [f"--{name}" for name in pass_names()] + [flag for p in self.get_params(ctx) for flag in p.opts]
            raise click.NoSuchOption(f"--{name}", possibilities=flags, ctx=ctx)
        return True


def show_reports(reports: Iterable[PassReport], *, report: bool, dry_run: bool) -> None:
    for pass_report in reports:
        if not dry_run:
            tell(pass_report, always=report)
            continue
        click.echo(pass_report)
        for match in pass_report.matches[:_MATCHES_SHOWN]:
            click.echo(printable(f"  {match}"))
        if len(pass_report.matches) > _MATCHES_SHOWN:
            click.echo(
                f"  and {len(pass_report.matches) - _MATCHES_SHOWN:,} more; `graphstore query` lists a rule's matches"
            )
