"""Element type, shape and size, from a type's text."""

import math
import re
from typing import NamedTuple

from graphstore.syntax import canonical

DYNAMIC = -1
_LARGEST = (1 << 63) - 1

_SHAPED = re.compile(r"(?:tensor|memref|vector)<((?:(?:\d+|[?*]|\[\d+\])x)*)(.*)>", re.DOTALL)
_TORCH = re.compile(r"!torch\.v?tensor<(\*|\[[\d?, ]*\]), ?(.*)>", re.DOTALL)
_NUMBER = re.compile(r"(?:[su]?i|b?f|!tf_type\.q?u?int|!tf_type\.b?f(?:loat)?|!tf_type\.complex)(\d+)\w*")
_QUANTISED = re.compile(r"!quant\.(?:uniform|any)<[iuf](\d+)")
_NAMED_WIDTHS = {
    "index": 64,
    "tf32": 32,
    "i1": 8,
    "!tf_type.boolref": 8,
    "!tf_type.halfref": 16,
    "!tf_type.doubleref": 64,
    "!tf_type.floatref": 32,
}


class Shaped(NamedTuple):
    """None stands for unknown."""

    dtype: str | None = None
    shape: tuple[int, ...] | None = None

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @property
    def elements(self) -> int | None:
        return None if self.shape is None or DYNAMIC in self.shape else math.prod(self.shape)

    @property
    def bytes(self) -> int | None:
        """Elements narrower than a byte are packed, except that an `i1` takes a byte."""
        width = bit_width(self.dtype or "")
        if self.elements is None or width is None:
            return None
        size = -(-self.elements * (width if width < 8 else -(-width // 8) * 8) // 8)
        return size if size <= _LARGEST else None


def shaped(type: str) -> Shaped:
    if match := _SHAPED.fullmatch(type):
        return Shaped(canonical.split(match[2])[0], _shape(match[1].split("x")[:-1]))
    if match := _TORCH.fullmatch(type):
        return Shaped(None if match[2] == "unk" else match[2], _shape(re.findall(r"\d+|[?*]", match[1])))
    return Shaped() if bit_width(type) is None else Shaped(type, ())


def _shape(dimensions: list[str]) -> tuple[int, ...] | None:
    if "*" in dimensions:
        return None
    return tuple(int(size) if size.isdecimal() and len(size) < 19 else DYNAMIC for size in dimensions)


def bit_width(element: str) -> int | None:
    if element in _NAMED_WIDTHS:
        return _NAMED_WIDTHS[element]
    if element.startswith("complex<"):
        part = bit_width(element[8:-1])
        return part and 2 * part
    if element.startswith("vector<"):
        size = shaped(element).bytes
        return size and 8 * size
    match = _NUMBER.fullmatch(element) or _QUANTISED.match(element)
    return int(match[1]) if match else None
