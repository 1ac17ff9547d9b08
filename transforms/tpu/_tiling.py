"""The ops that cut a tensor into a sharding's tiles, and those that join them."""

import math
from collections.abc import Sequence

from graphstore.derived.types import DYNAMIC, shaped
from graphstore.syntax import canonical
from graphstore.transforms.tpu._cases import UnfitError
from graphstore.transforms.tpu._shardings import Sharding
from graphstore.transforms.tpu._snippets import Snippet, Value

WEIGHT_MARK = "_ici_weight_distribution_mlir_bridge_marker"


def split(snippet: Snippet, whole: Value, sharding: Sharding, *, marked: bool) -> list[Value]:
    """Each copy of each tile. A tensor of known shape is padded to a multiple of its tiles."""
    shape, mark = _shape(whole.type, sharding), {WEIGHT_MARK: "true" if marked else None}
    tiles = [whole]
    for dimension, count in sharding.splits:
        size = _size(whole.type, dimension)
        padding = -size % count if size != DYNAMIC else 0
        if padding and DYNAMIC in shape:
            raise UnfitError(f"can't cut dimension {dimension} of {whole.type} into {count} equal tiles")
        pieces, tiles = tiles, []
        for piece in pieces:
            if padding:
                rows = [f"[0, {padding * (axis == dimension)}]" for axis in range(len(shape))]
                amounts = snippet.constant(canonical.dense_elements(rows, f"tensor<{len(shape)}x2xi64>"))
                [piece] = snippet.op(
                    "tf.Pad", [piece, amounts], [_resized(piece.type, dimension, size + padding)], **mark
                )
            axis = snippet.constant(f"dense<{dimension}> : tensor<i32>", **mark)
            type = piece.type if size == DYNAMIC else _resized(piece.type, dimension, (size + padding) // count)
            tiles += snippet.op("tf.Split", [axis, piece], [type] * count, num_split=f"{count} : i32", **mark)
    return [tile for tile in tiles for _ in range(sharding.copies)]


def tile_type(type: str, sharding: Sharding) -> str:
    """As in TensorFlow, the sizes from the first unknown one that is cut stay as they are."""
    for dimension, count in sharding.splits if _shape(type, sharding) else ():
        if (size := _size(type, dimension)) == DYNAMIC:
            break
        type = _resized(type, dimension, -(-size // count))
    return type


def joined(snippet: Snippet, tiles: Sequence[Value], sharding: Sharding, type: str) -> Value:
    """The tensor of this type, from one copy of each tile, without any padding."""
    if len(tiles) != tile_count(sharding):
        raise UnfitError(f"has a result of {tile_count(sharding)} tiles, but its sharding places {len(tiles)}")
    for dimension, count in reversed(sharding.splits):
        size = _size(tiles[0].type, dimension)
        longer = tiles[0].type if size == DYNAMIC else _resized(tiles[0].type, dimension, size * count)
        pieces, tiles = tiles, []
        for start in range(0, len(pieces), count):
            axis = snippet.constant(f"dense<{dimension}> : tensor<i32>")
            tiles += snippet.op("tf.Concat", [axis, *pieces[start : start + count]], [longer])
    shape = _shape(type, sharding)
    if DYNAMIC in shape or tiles[0].type == type:
        return tiles[0]
    vector = f"tensor<{len(shape)}xi64>"
    bounds = [snippet.constant(canonical.dense_elements(rows, vector)) for rows in (["0"], [*map(str, shape)])]
    return snippet.op("tf.Slice", [tiles[0], *bounds], [type])[0]


def tile_count(sharding: Sharding) -> int:
    return math.prod(count for _, count in sharding.splits)


def _shape(type: str, sharding: Sharding) -> tuple[int, ...]:
    """Empty if its rank is unknown."""
    shape = shaped(type).shape
    if not type.startswith("tensor<") or not sharding.splits:
        raise UnfitError(f"has a tiled sharding for {type} that cuts no dimension of a tensor")
    if shape is not None and sharding.splits[-1][0] >= len(shape):
        raise UnfitError(f"has a sharding that cuts dimension {sharding.splits[-1][0]}, which {type} lacks")
    return shape or ()


def _size(type: str, dimension: int) -> int:
    shape = shaped(type).shape
    return DYNAMIC if shape is None else shape[dimension]


def _resized(type: str, dimension: int, size: int) -> str:
    parts = type.removeprefix("tensor<").split("x", dimension + 1)
    parts[dimension] = str(size)
    return "tensor<" + "x".join(parts)
