"""Rewrites what follows the mark in graph.md, passes.md and queries.md, from the schema, help and headers."""

from collections.abc import Iterator
from pathlib import Path

from graphstore import queries
from graphstore.engine.schema import EDGES, NODES
from graphstore.pipelines.catalogue import pass_named, pass_names

MARK = "<!-- generated -->\n"


def _schema() -> Iterator[str]:
    for label, node in NODES.items():
        yield f"\n### {label}\n\n{node.meaning[0].upper()}{node.meaning[1:]}.\n"
        yield "| property | type | meaning |\n|---|---|---|"
        yield from (f"| `{name}` | {type} | {meaning} |" for name, (type, meaning, *_) in node.properties.items())
    yield "\n### Edges\n\n| edge | meaning |\n|---|---|"
    for label, edge in EDGES.items():
        properties = "".join(f"; `{name}`: {property.meaning}" for name, property in edge.properties.items())
        yield f"| `({edge.source})-[:{label}]->({edge.target})` | {edge.meaning}{properties} |"


def _passes() -> Iterator[str]:
    for kind in map(pass_named, pass_names()):
        yield f"\n## {kind.name}\n\n{kind.help()}"
        if options := kind.option_help():
            yield ""
            yield from (f"- `{setting}`: {help}" for setting, help in options.items())


def _queries() -> Iterator[str]:
    yield "\n| query | finds | parameters |\n|---|---|---|"
    for name in queries.pack():
        settings = ", ".join(f"`{setting}`" for setting in queries.settings(name))
        yield f"| `{name}` | {queries.description(name)} | {settings} |"


def pages() -> dict[Path, str]:
    generated = {Path(__file__).with_name("graph.md"): _schema(), Path(__file__).with_name("passes.md"): _passes()}
    generated[Path(__file__).with_name("queries.md")] = _queries()
    return {
        path: path.read_text("utf-8").partition(MARK)[0] + MARK + "\n".join(lines) + "\n"
        for path, lines in generated.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
