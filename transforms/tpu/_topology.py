"""Which TPU cores and hosts a cluster runs on, from its module's `tf.devices` and its own attributes."""

import polars as pl

from graphstore.derived.devices import Device, device_name, parse_device
from graphstore.ir.arrays import NONE, Ints
from graphstore.ir.tables import Tables
from graphstore.syntax import canonical
from graphstore.transforms.device._ops import REPLICATE
from graphstore.transforms.tpu._cases import (
    UnfitError,
    distinct_cases,
    each_case,
    integer_in,
    items_in,
    required,
    string_in,
)
from graphstore.transforms.tpu._mesh import Placement, placement_on

Devices = tuple[Device, ...]


def core_alias(core: int) -> str:
    """What stands in a replicate for each replica's device of a logical core."""
    return f"TPU_REPLICATED_CORE_{core}"


def host_alias(core: int) -> str:
    return f"TPU_REPLICATED_HOST_{core}"


def module_devices(tables: Tables, modules: Ints) -> list[Devices]:
    """What each module lists. Raises at a module whose list is malformed."""
    listed = pl.DataFrame({"op": modules, "devices": tables.attribute_of(modules, "tf.devices")})
    devices, cases = distinct_cases(tables, listed, _devices_in, "devices")
    return [devices[case] for case in cases]


def has_tpu(devices: Devices) -> bool:
    return any(device.type == "TPU" for device in devices)


def cluster_settings(tables: Tables, clusters: Ints, modules: Ints | None = None) -> pl.DataFrame:
    """For each cluster (`op`): its `replicate` or NONE, its `module` (by default the nearest), and `replicas`.

    `cores`, `topology` and `assignment` are its attributes as text, or null.
    """
    replicates = tables.layout.nearest(tables.named(REPLICATE))[clusters]
    return pl.DataFrame(
        {
            "op": clusters,
            "replicate": replicates,
            "module": tables.layout.nearest(tables.named("builtin.module"))[clusters] if modules is None else modules,
            "replicas": tables.attribute_of(replicates, "n").str.extract(r"^(\d+)").cast(pl.Int64).fill_null(1),
            "cores": tables.attribute_of(clusters, "num_cores_per_replica"),
            "topology": tables.attribute_of(clusters, "topology"),
            "assignment": tables.attribute_of(clusters, "device_assignment"),
        }
    )


def core_hosts(tables: Tables, clusters: Ints, modules: Ints | None = None) -> pl.DataFrame:
    """For each cluster (`op`): if it is `replicated`, and each logical core's `host`. The first runs what is marked.

    In a replicate these are aliases. In a module without TPUs there is one host, whatever the cluster says.
    """
    settings = cluster_settings(tables, clusters, modules).with_columns(replicated=pl.col("replicate") != NONE)
    devices = _by_module(tables, settings)

    def hosts(module: int, replicated: bool, cores: str | None, topology: str | None, points: str | None) -> list[str]:
        if replicated:
            return [host_alias(core) for core in range(max(_core_count(cores), 1))]
        if not has_tpu(devices[module]):
            return [_plain_host(devices[module])]
        return [
            core.host for core in placement_on(devices[module], 1, _core_count(cores), topology, points).replicas[0]
        ]

    listed = each_case(tables, settings, hosts, "module", "replicated", "cores", "topology", "assignment")
    return settings.select("op", "replicated", host=listed).explode("host")


def placements(tables: Tables, settings: pl.DataFrame) -> tuple[list[Placement], Ints]:
    """Those that the rows of `cluster_settings` ask for, and which is each row's."""
    devices = _by_module(tables, settings)

    def placement(module: int, replicas: int, cores: str | None, topology: str | None, points: str | None) -> Placement:
        count = required(integer_in(cores), "num_cores_per_replica", "an integer")
        return placement_on(devices[module], replicas, count, topology, points)

    return distinct_cases(tables, settings, placement, "module", "replicas", "cores", "topology", "assignment")


def _by_module(tables: Tables, settings: pl.DataFrame) -> dict[int, Devices]:
    modules = settings["module"].unique(maintain_order=True)
    return dict(zip(modules, module_devices(tables, modules.to_numpy()), strict=True))


def _devices_in(attribute: str | None) -> Devices:
    if attribute is None:
        return ()
    if attribute[0] == "{":
        names: list[str] | None = [canonical.symbol_name(f"@{name}") for name in canonical.entries(attribute)]
    else:
        names = items_in(attribute)
    devices = []
    for name in required(names, "tf.devices", "an array or a dictionary"):
        text = string_in(name)
        if text is None or (device := parse_device(text.decode(errors="replace"))) is None:
            raise UnfitError(f"has {name[:80]} in tf.devices, which is no device name")
        devices.append(device)
    return tuple(devices)


def _core_count(attribute: str | None) -> int:
    count = integer_in(attribute)
    return 1 if count is None else count


def _plain_host(devices: Devices) -> str:
    """The chief's first CPU, or else anyone's."""
    cpus = [device for device in devices if device.type == "CPU" and not device.id]
    if not cpus:
        raise UnfitError("needs a host, but tf.devices has no CPU:0")
    return device_name(next((cpu for cpu in reversed(cpus) if cpu.job == "chief"), cpus[0]))
