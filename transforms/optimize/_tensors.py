"""Tensor types and integer constants, as text."""

import math
from collections.abc import Sequence
from functools import lru_cache

from graphstore.derived.types import DYNAMIC, shaped
from graphstore.syntax import canonical

Permutation = tuple[int, ...]


def tensor_type(shape: Sequence[int], dtype: str | None) -> str:
    return f"tensor<{''.join('?x' if size == DYNAMIC else f'{size}x' for size in shape)}{dtype}>"


def integers(numbers: Sequence[int], dtype: str, shape: Sequence[int] | None = None) -> tuple[str, str]:
    """The value and the type of a constant with one dimension, or with the two of `shape`."""
    type, width = tensor_type(shape or [len(numbers)], dtype), math.prod((shape or ())[1:])
    rows = [", ".join(map(str, numbers[start : start + width])) for start in range(0, len(numbers), width)]
    return canonical.dense_elements([f"[{row}]" for row in rows] if width > 1 else rows, type), type


@lru_cache(maxsize=4096)
def is_permutation(numbers: tuple[int, ...]) -> bool:
    return sorted(numbers) == list(range(len(numbers)))


@lru_cache(maxsize=4096)
def inverse_of(permutation: Permutation) -> Permutation:
    return tuple(sorted(range(len(permutation)), key=permutation.__getitem__))


@lru_cache(maxsize=4096)
def permuted_type(type: str, permutation: Permutation) -> str:
    """The type of a transposed tensor, or "" if it has another rank than the permutation."""
    dtype, shape = shaped(type)
    if shape is None:
        return type
    return tensor_type([shape[axis] for axis in permutation], dtype) if len(shape) == len(permutation) else ""


def permuted_list(array: str, permutation: Permutation) -> str:
    """An array attribute with as many items for each dimension, or "" if it isn't one."""
    items = canonical.elements(array)
    width, rest = divmod(len(items), len(permutation))
    rows = (items[axis * width : (axis + 1) * width] for axis in permutation)
    return "" if rest or not array.startswith("[") else canonical.array(item for row in rows for item in row)
