"""The commands that describe graphstore itself."""

import difflib

import click

from graphstore import queries
from graphstore.cli.options import format_option
from graphstore.cli.output import write_rows
from graphstore.engine.schema import EDGES, NODES
from graphstore.errors import Error


@click.command()
@click.argument("name", required=False)
@format_option
def passes(name: str | None, format: str | None) -> None:
    """List the passes, or describe one and its options."""
    from graphstore.pipelines.catalogue import pass_named, pass_names

    if name is None:
        kinds = map(pass_named, pass_names())
        rows = [(kind.name, kind.anchor or "any", kind.help().partition("\n")[0]) for kind in kinds]
        write_rows(("pass", "runs on", "summary"), rows, format or "table")
        return
    kind = pass_named(name)
    click.echo(kind.help())
    for setting, help in kind.option_help().items():
        click.echo(f"\n  {setting}\n      {help}")


@click.command("queries")
@click.argument("name", required=False)
@format_option
def queries_(name: str | None, format: str | None) -> None:
    """List the named queries, or print one to adapt."""
    if name is None:
        rows = [(name, " ".join(queries.settings(name)), queries.description(name)) for name in queries.pack()]
        write_rows(("query", "parameters", "finds"), rows, format or "table")
    elif name in queries.names():
        click.echo(queries.named(name).text, nl=False)
    else:
        close = difflib.get_close_matches(name, queries.pack(), 1)
        hint = f"did you mean {close[0]}?" if close else "`graphstore queries` lists them"
        raise Error(f"there is no named query '{name}'; {hint}")


@click.command()
@format_option
def schema(format: str | None) -> None:
    """Show the graph's nodes, edges and properties."""
    tables = [(f"(:{label})", node.meaning, node.properties) for label, node in NODES.items()]
    tables += [(f"(:{e.source})-[:{label}]->(:{e.target})", e.meaning, e.properties) for label, e in EDGES.items()]
    rows = []
    for pattern, meaning, properties in tables:
        rows.append((pattern, "", "", meaning))
        owner = pattern if format in ("csv", "json") else ""
        rows += [(owner, name, property.type, property.meaning) for name, property in properties.items()]
    write_rows(("pattern", "property", "type", "meaning"), rows, format or "table")


COMMANDS = [passes, queries_, schema]
