"""TensorFlow's device names, such as `/job:worker/replica:0/task:1/device:TPU:2`."""

import re
from typing import NamedTuple

_WORD, _NUMBER = r"[A-Za-z][A-Za-z0-9_]*", "[0-9]{1,18}"
_PART = re.compile(
    rf"/job:(?P<job>\*|{_WORD})|/replica:(?P<replica>\*|{_NUMBER})|/task:(?P<task>\*|{_NUMBER})"
    rf"|/(?:device:|(?=(?:cpu|CPU|gpu|GPU):))(?P<type>\*|{_WORD})(?::(?P<id>\*|{_NUMBER}))?"
)


class Device(NamedTuple):
    """None for a part that the name leaves out, or gives as `*`."""

    job: str | None = None
    replica: int | None = None
    task: int | None = None
    type: str | None = None
    id: int | None = None


def parse_device(name: str) -> Device | None:
    """None if it is no device name. The parts may come in any order, and a later one overrides an earlier."""
    if name != "/" and _PART.sub("", name):
        return None
    parts: dict[str, str | None] = {}
    for part in _PART.finditer(name):
        parts |= {key: text for key, text in part.groupdict().items() if text}
        if part["type"]:
            parts |= {"id": part["id"], "type": part["type"] if part[0].startswith("/device") else part["type"].upper()}
    given = {key: text for key, text in parts.items() if text and text != "*"}
    numbers = {key: int(given[key]) for key in ("replica", "task", "id") if key in given}
    return Device(given.get("job"), numbers.get("replica"), numbers.get("task"), given.get("type"), numbers.get("id"))


def is_tpu(name: str) -> bool:
    device = parse_device(name)
    return device is not None and device.type == "TPU"


def completed_device(name: str, defaults: str) -> str | None:
    """The name with the parts that it leaves open taken from another. None if either is no device name."""
    own, other = parse_device(name), parse_device(defaults)
    if own is None or other is None:
        return None
    if not name:
        return defaults
    parts = (default if part is None else part for part, default in zip(own, other, strict=True))
    return device_name(Device._make(parts))


def device_name(device: Device) -> str:
    place = "".join(f"/{key}:{part}" for key, part in zip(Device._fields[:3], device, strict=False) if part is not None)
    return place + (f"/device:{device.type}:{'*' if device.id is None else device.id}" if device.type else "")
