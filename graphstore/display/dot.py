"""A diagram as DOT text. Whatever a program names is escaped, and so stays text."""

import html
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from graphstore.display.palette import ACCENT, INK, MUTED, Colours
from graphstore.errors import printable

_LONGEST_LINE = 48
_LONGEST_TIP = 400
_FONT = 'fontname="Helvetica,Arial,sans-serif"'
_SHAPES = {
    "op": 'shape=box style="filled,rounded"',
    "argument": "shape=ellipse style=filled margin=0",
    "group": "shape=box3d style=filled",
}
_STROKES = {"data": "solid", "control": "dashed", "returns": "dotted"}
# Past this many edges, Graphviz is told to settle for a rougher layout.
_MANY_EDGES = 400


class Cluster(NamedTuple):
    label: str
    key: int = 0
    """Tells apart clusters of one label."""


class Node(NamedTuple):
    id: str
    kind: Literal["op", "argument", "group"]
    title: str
    note: str
    tip: str
    colours: Colours
    clusters: tuple[Cluster, ...]
    """From the outermost in."""
    marked: bool = False


class Link(NamedTuple):
    source: str
    target: str
    kind: str
    edges: int = 1


class Diagram(NamedTuple):
    nodes: Sequence[Node]
    links: Sequence[Link]
    caption: str = ""


@dataclass
class _Tree:
    nodes: list[Node] = field(default_factory=list)
    children: dict[Cluster, "_Tree"] = field(default_factory=dict)


def to_dot(diagram: Diagram, *, across: bool) -> str:
    effort = " nslimit=2 nslimit1=2 mclimit=0.2 splines=line" if len(diagram.links) > _MANY_EDGES else ""
    lines = [
        "digraph {",
        f'graph [{_FONT} fontsize=11 fontcolor="{MUTED}" rankdir={"LR" if across else "TB"} newrank=true'
        f' nodesep=0.22 ranksep=0.32 pad=0.15 tooltip=" "{effort}]',
        f'node [{_FONT} fontsize=11 fontcolor="{INK}" height=0.3 margin="0.12,0.06"]',
        f'edge [color="{MUTED}" arrowsize=0.6]',
        *_clustered(diagram.nodes),
        *map(_link, diagram.links),
    ]
    if diagram.caption:
        lines.append(f"labelloc=t label=<{_text(diagram.caption, _LONGEST_TIP)}>")
    return "\n".join([*lines, "}\n"])


def _clustered(nodes: Sequence[Node]) -> Iterator[str]:
    root = _Tree()
    for node in nodes:
        tree = root
        for cluster in node.clusters:
            tree = tree.children.setdefault(cluster, _Tree())
        tree.nodes.append(node)
    # A box around everything would say nothing.
    while not root.nodes and len(root.children) == 1:
        [root] = root.children.values()
    return _contents(root, "cluster")


def _contents(tree: _Tree, name: str) -> Iterator[str]:
    yield from map(_node, tree.nodes)
    for place, (cluster, child) in enumerate(tree.children.items()):
        label = cluster.label
        while not child.nodes and len(child.children) == 1:
            [(inner, child)] = child.children.items()
            label += "/" + inner.label
        yield f"subgraph {name}_{place} {{"
        yield f'label=<{_text(label)}> labeljust=l style="filled,rounded" color="#cbd5e1" fillcolor="#64748b0d"'
        yield from _contents(child, f"{name}_{place}")
        yield "}"


def _node(node: Node) -> str:
    note = f'<br/><font point-size="9" color="{MUTED}">{_text(node.note)}</font>' if node.note else ""
    outline = f'color="{ACCENT}" penwidth=2.2' if node.marked else f'color="{node.colours.line}"'
    style = f'{_SHAPES[node.kind]} fillcolor="{node.colours.fill}" {outline}'
    return f'{node.id} [label=<{_text(node.title)}{note}> tooltip="{_text(node.tip, _LONGEST_TIP)}" {style}]'


def _link(link: Link) -> str:
    heavy = f' penwidth={1 + math.log10(link.edges) / 2:.1f} color="{MUTED}a0" tooltip="{link.edges:,} edges"'
    return f"{link.source} -> {link.target} [style={_STROKES[link.kind]}{heavy if link.edges > 1 else ''}]"


def _text(text: str, longest: int = _LONGEST_LINE) -> str:
    """Graphviz reads entities and backslashes in a label, and refuses an empty one."""
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[-longest // 2 + 1 :]}"
    return html.escape(printable(text)).replace("\\", "\\\\") or " "
