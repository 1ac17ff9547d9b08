"""XLA's shardings: which logical cores hold a value, or which tile of it."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from graphstore.errors import counted
from graphstore.transforms.tpu import _protos
from graphstore.transforms.tpu._cases import UnfitError, items_in, required, string_in

_KINDS = list(_protos.ENUMS["ShardingType"])
_MOST_CORES = 1 << 20
_LIST = r"\d{1,9}(?:,\d{1,9})*"
_HLO_TEXT = re.compile(
    rf"\{{(?:(?P<word>replicated|manual|unknown)|maximaldevice=(?P<device>\d{{1,9}})|devices=\[(?P<tiles>{_LIST})\]"
    rf"(?:(?P<cores>{_LIST})|<=\[(?P<reshape>{_LIST})\](?:T\((?P<order>{_LIST})\))?)"
    r"(?P<copied>last_tile_dim_replicate|last_tile_dims=\{replicated\})?)\}"
)


class Sharding(NamedTuple):
    kind: str
    cores: tuple[int, ...]
    """For each copy of each tile, the logical core that has it."""
    splits: tuple[tuple[int, int], ...]
    """Each dimension that is cut, with its number of tiles."""
    copies: int
    is_replicated: bool
    proto: bytes

    @property
    def is_tiled(self) -> bool:
        return self.kind == "OTHER" and not self.is_replicated


def shardings(attribute: str | None, name: str, count: int) -> list[Sharding]:
    """From an array of so many strings, each an `OpSharding` or XLA's text for one."""
    items = required(items_in(attribute), name, "an array")
    if len(items) != count:
        raise UnfitError(f"has {counted(len(items), 'sharding')} in its {name}, but needs {count}")
    found = [_sharding(item) for item in items]
    if None in found:
        raise UnfitError(f"has {items[found.index(None)][:80]} in its {name}, which is no sharding")
    return [sharding for sharding in found if sharding]


@lru_cache(maxsize=1 << 12)
def _sharding(item: str) -> Sharding | None:
    data = string_in(item)
    if data is None:
        return None
    proto = _protos.parsed("OpSharding", data)
    if proto is None:
        proto = _from_text(data.decode(errors="replace"))
    if proto is None or not 0 <= proto.type < len(_KINDS):
        return None
    kind, tiles, cores = _KINDS[proto.type], list(proto.tile_assignment_dimensions), list(proto.tile_assignment_devices)
    if kind == "OTHER" and proto.iota_reshape_dims:
        if not _is_iota(shape := list(proto.iota_reshape_dims), order := list(proto.iota_transpose_perm)):
            return None
        cores += np.arange(math.prod(shape)).reshape(shape).transpose(order).ravel().tolist()
    if kind == "OTHER" and min(tiles, default=0) < 1:
        return None
    copies = tiles.pop() if tiles and proto.replicate_on_last_tile_dim else 1
    has_groups = bool(proto.replicate_on_last_tile_dim or proto.last_tile_dims)
    is_whole = kind == "OTHER" and has_groups and math.prod(tiles[: len(tiles) - len(proto.last_tile_dims)]) == 1
    splits = tuple((dimension, count) for dimension, count in enumerate(tiles) if count > 1)
    return Sharding(kind, tuple(cores), splits, copies, kind == "REPLICATED" or is_whole, proto.SerializeToString())


def _is_iota(shape: list[int], order: list[int]) -> bool:
    return min(shape) > 0 and math.prod(shape) <= _MOST_CORES and sorted(order) == [*range(min(len(shape), 32))]


def _from_text(text: str) -> _protos.Message | None:
    found = _HLO_TEXT.fullmatch("".join(text.split()))
    if found is None:
        return None
    if found["word"]:
        return _protos.message("OpSharding", type=found["word"].upper())
    if found["device"]:
        return _protos.message("OpSharding", type="MAXIMAL", tile_assignment_devices=[int(found["device"])])
    tiles, cores, shape, order = (
        [int(number) for number in re.findall(r"\d+", found[part] or "")]
        for part in ("tiles", "cores", "reshape", "order")
    )
    order = [0, *order] if len(shape) == 1 else order
    if math.prod(tiles) != (len(cores) or math.prod(shape)) or (shape and not _is_iota(shape, order)):
        return None
    copies = tiles[-1] if found["copied"] else 1
    if copies == math.prod(tiles) and found["copied"]:
        return _protos.message("OpSharding")
    shape, order = _simplest_iota(shape, order) if shape else ([], [])
    return _protos.message(
        "OpSharding",
        type="OTHER",
        tile_assignment_dimensions=tiles[:-1] if found["copied"] and copies == 1 else tiles,
        tile_assignment_devices=np.sort(np.reshape(cores, (-1, copies))).ravel().tolist(),
        replicate_on_last_tile_dim=copies > 1,
        iota_reshape_dims=shape,
        iota_transpose_perm=order,
    )


def _simplest_iota(shape: list[int], order: list[int]) -> tuple[list[int], list[int]]:
    """Without axes of size one, and with one axis for neighbours that stay in order."""
    runs: list[list[int]] = []
    for axis in (axis for axis in order if shape[axis] > 1):
        if runs and runs[-1][-1] < axis and math.prod(shape[runs[-1][-1] + 1 : axis]) == 1:
            runs[-1].append(axis)
        else:
            runs.append([axis])
    merged = sorted(runs)
    return [math.prod(shape[axis] for axis in run) for run in merged] or [1], [*map(merged.index, runs)] or [0]
