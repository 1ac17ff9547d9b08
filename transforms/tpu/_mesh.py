"""The TPU cores that a topology and a device assignment choose, and their hosts."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from graphstore.derived.devices import Device, device_name
from graphstore.errors import counted
from graphstore.transforms.tpu import _protos
from graphstore.transforms.tpu._cases import (
    UnfitError,
    integer_in,
    items_in,
    required,
    string_in,
)

Point = tuple[int, ...]
_AXES = 4
"""A core's place in the mesh is x, y, z, and its number on the chip."""


class Core(NamedTuple):
    device: str
    host: str
    id: int | None = None
    """XLA's number for it, where there is a topology."""


class Placement(NamedTuple):
    compiler: str
    """The host that compiles."""
    replicas: list[list[Core]]


def first_tpu(devices: tuple[Device, ...]) -> Core:
    """Where a single op goes that needs a TPU. Its host needn't be listed."""
    tpu = _whole_mesh(_tpus_by_task(devices)[1], 1, 1)[0]
    return Core(device_name(tpu), device_name(tpu._replace(type="CPU", id=0)))


def placement_on(
    devices: tuple[Device, ...], replicas: int, cores: int, topology: str | None, assignment: str | None
) -> Placement:
    """From a cluster's attributes, as text."""
    mesh = required(string_in(topology), "topology", "a string")
    items = required(items_in(assignment), "device_assignment", "an array")
    numbers = [required(integer_in(item), "device_assignment", "an array of integers") for item in items]
    compiler, tasks = _tpus_by_task(devices)
    if mesh:
        chosen = _assigned(mesh, tasks, numbers, replicas, cores)
    elif numbers:
        raise UnfitError("has a device_assignment, but an empty topology")
    else:
        chosen = [(tpu, None) for tpu in _whole_mesh(tasks, replicas, cores)]
    listed, placed = set(devices), []
    for tpu, number in chosen:
        if (host := tpu._replace(type="CPU", id=0)) not in listed:
            raise UnfitError(f"needs the host {device_name(host)}, which is not in tf.devices")
        placed.append(Core(device_name(tpu), device_name(host), number))
    return Placement(compiler, [placed[replica * cores : (replica + 1) * cores] for replica in range(replicas)])


@lru_cache(maxsize=8)
def _tpus_by_task(devices: tuple[Device, ...]) -> tuple[str, list[list[Device]]]:
    """The host of the first TPU system, and each system's TPUs."""
    if partial := [device for device in devices if None in device]:
        raise UnfitError(f"needs full device names, but tf.devices has '{device_name(partial[0])}'")
    systems = sorted(device for device in devices if (device.type, device.id) == ("TPU_SYSTEM", 0))
    if not systems:
        raise UnfitError("needs a TPU_SYSTEM:0 in tf.devices")
    if systems[0][:2] != systems[-1][:2]:
        raise UnfitError("needs all TPU_SYSTEM devices to be of one job and one replica")
    tpus = defaultdict(list)
    for device in sorted(device for device in devices if device.type == "TPU"):
        tpus[device[:3]].append(device)
    tasks = [tpus[system[:3]] for system in systems]
    if len({len(task) for task in tasks}) > 1:
        raise UnfitError("needs as many TPUs on each task in tf.devices as on any other")
    return device_name(systems[0]._replace(type="CPU")), tasks


def _whole_mesh(tasks: list[list[Device]], replicas: int, cores: int) -> list[Device]:
    tpus = [tpu for task in tasks for tpu in task]
    if replicas not in (1, len(tpus)) or not tpus:
        raise UnfitError(f"has {counted(replicas, 'replica')} and no topology, for {counted(len(tpus), 'TPU')}")
    if cores != 1:
        raise UnfitError(f"needs a topology to have {cores} cores in each replica")
    return tpus[:replicas]


def _assigned(
    topology: bytes, tasks: list[list[Device]], assignment: list[int], replicas: int, cores: int
) -> list[tuple[Device, int | None]]:
    """The TPU at each point of the assignment, with its number in the mesh."""
    mesh = _protos.parsed("TopologyProto", topology)
    if mesh is None:
        raise UnfitError("has a topology that is no TopologyProto")
    shape = list(mesh.mesh_shape)
    if len(shape) != _AXES or min(shape) < 1:
        raise UnfitError(f"has the mesh shape {shape} in its topology, where it needs {_AXES} positive sizes")
    if (mesh.num_tasks, mesh.num_tpu_devices_per_task) != (len(tasks), len(tasks[0])):
        raise UnfitError(
            f"has a topology of {counted(mesh.num_tasks, 'task')} with {counted(mesh.num_tpu_devices_per_task, 'TPU')}"
            f" each, but tf.devices has {len(tasks)} with {len(tasks[0])}"
        )
    tpus = [tpu for task in tasks for tpu in task]
    at = dict(zip(_points(mesh.device_coordinates, len(tpus), shape, "topology"), tpus, strict=True))
    points = _points(assignment, replicas * cores, shape, "device_assignment")
    if not points:
        raise UnfitError("needs at least one core in each replica")
    if vacant := [point for point in points if point not in at]:
        raise UnfitError(f"has {vacant[0]} in its device_assignment, where its topology has no TPU")
    return [(at[x, y, z, core], ((z * shape[1] + y) * shape[0] + x) * shape[3] + core) for x, y, z, core in points]


def _points(numbers: Sequence[int], count: int, shape: list[int], name: str) -> list[Point]:
    if len(numbers) != count * _AXES:
        raise UnfitError(f"has {counted(len(numbers), 'coordinate')} in its {name}, but needs {count * _AXES}")
    points = [tuple(numbers[start : start + _AXES]) for start in range(0, len(numbers), _AXES)]
    for point in points:
        if not all(0 <= place < size for place, size in zip(point, shape, strict=True)):
            raise UnfitError(f"has {point} in its {name}, which is outside the mesh {shape}")
    if len(set(points)) < count:
        raise UnfitError(f"has one core twice in its {name}")
    return points
