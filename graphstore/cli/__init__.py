"""The `graphstore` command."""

import gc
import signal
from typing import Any

import click

from graphstore.cli import analysing, describing, inspecting, opt, presenting, process, shell, storing
from graphstore.cli.terminal import showing_progress
from graphstore.errors import Error


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with showing_progress():
                return super().invoke(ctx)
        except Error as error:
            click.echo(error, err=True)
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)
        ctx.exit(1)


@click.group(
    cls=_Commands,
    commands=[
        opt.opt,
        *storing.COMMANDS,
        *inspecting.COMMANDS,
        *analysing.COMMANDS,
        shell.shell,
        *presenting.COMMANDS,
        *describing.COMMANDS,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="graphstore-ir", prog_name="graphstore")
def commands() -> None:
    """MLIR programs as a graph in Kùzu: query them with Cypher, transform them, and analyse them.

    A SOURCE is a store or an MLIR file. Exit status: 0 done, 1 bad input or a failed pass, 2 bad usage.
    """


def main() -> None:
    process.tune()
    try:
        with process.reporting_shortage():
            commands(prog_name="graphstore")
    finally:
        # Then the interpreter doesn't pick the last objects apart on its way out.
        gc.freeze()
