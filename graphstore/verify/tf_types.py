"""When TensorFlow's dialects let one type stand for another."""

import re

from graphstore.derived.types import DYNAMIC, shaped
from graphstore.syntax import canonical

_REFERENCE = re.compile(r"!tf_type\.(\w+)ref")
_SUBTYPED = re.compile(r"(!tf_type\.(?:resource|variant))(<.*>)?")
_REFERRED = {
    "bool": "i1",
    "half": "f16",
    "bfloat16": "bf16",
    "f32": "f32",
    "f64": "f64",
    "complex64": "complex<f32>",
    "complex128": "complex<f64>",
    **{f"{sign}int{bits}": f"{sign}i{bits}" for sign in ("", "u") for bits in (2, 4, 8, 16, 32, 64)},
}


def is_tensor(type: str, element: str | None = None) -> bool:
    return type.startswith("tensor<") and element in (None, shaped(type).dtype)


def is_reference(type: str) -> bool:
    return bool(_REFERENCE.fullmatch(shaped(type).dtype or ""))


def _element(type: str) -> tuple[str, list[str]]:
    """A tensor's element type, seen through a reference, and the subtypes of a resource or variant."""
    element = shaped(type).dtype or ""
    if match := _REFERENCE.fullmatch(element):
        is_small_float = match[1].startswith("float")
        return f"f{match[1][5:].upper()}" if is_small_float else _REFERRED.get(match[1], f"!tf_type.{match[1]}"), []
    if match := _SUBTYPED.fullmatch(element):
        return match[1], canonical.elements(match[2] or "")
    return element, []


def broadcastable(first: str, second: str, *, subtypes: bool = True) -> bool:
    """Whether both are tensors of the same elements, with shapes that may broadcast."""
    if not (is_tensor(first) and is_tensor(second)):
        return False
    (element, parts), (other_element, other_parts) = _element(first), _element(second)
    sizes = zip(reversed(shaped(first).shape or ()), reversed(shaped(second).shape or ()), strict=False)
    return (
        element == other_element
        and all(len({*pair} - {1, DYNAMIC}) < 2 for pair in sizes)
        and (not subtypes or all(map(broadcastable, parts, other_parts)))
    )


def shapes_agree(first: str, second: str) -> bool:
    """Whether nothing that is known of the two shapes differs."""
    shape, other = shaped(first).shape, shaped(second).shape
    if shape is None or other is None:
        return True
    return len(shape) == len(other) and all(len({*pair} - {DYNAMIC}) < 2 for pair in zip(shape, other, strict=True))


def compatible(first: str, second: str) -> bool:
    """Whether they are tensors that differ only in how much of the shape they know."""
    return is_tensor(first) and is_tensor(second, shaped(first).dtype) and shapes_agree(first, second)
