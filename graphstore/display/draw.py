"""From a scene to a drawing of them."""

from graphstore.display.detailed import detailed
from graphstore.display.dot import Diagram, to_dot
from graphstore.display.drawing import Drawing
from graphstore.display.folded import EDGES_PER_NODE, folded
from graphstore.display.scene import Ask, Scene
from graphstore.errors import Error, counted
from graphstore.formats import CLUSTERINGS


def draw(ask: Ask, scene: Scene, *, cluster: str | None, most: int, depth: int | None, across: bool) -> Drawing:
    if cluster not in (None, *CLUSTERINGS):
        raise Error(f"can't cluster by '{cluster}'; choose one of {', '.join(CLUSTERINGS)}")
    if most < 1 or (depth is not None and depth < 1):
        raise Error("most and depth must be at least 1")
    cluster = cluster or ("scope" if scene.ops["scope"].str.contains("/", literal=True).any() else "region")
    if scene.ops.is_empty():
        diagram = Diagram([], [], "no ops")
    elif depth or len(scene.ops) > most or scene.edges.n_unique() > EDGES_PER_NODE * most:
        diagram = folded(scene, cluster, most, depth)
    else:
        diagram = detailed(ask, scene, cluster, most)
    return Drawing(
        to_dot(diagram, across=across), f"{counted(len(scene.ops), 'op')} as {counted(len(diagram.nodes), 'node')}"
    )
