"""What a value's type means for passing it between a device and its host."""

import re

from graphstore.derived.types import shaped
from graphstore.ir.arrays import Mask, each_distinct
from graphstore.ir.tables import Tables
from graphstore.syntax import canonical

_WITH_SUBTYPES = re.compile(r"!tf_type\.(?:resource|variant)(<.*>)?", re.DOTALL)
_HOST_ONLY = re.compile(r"!tf_type\.(?:string|resource(?:<.*>)?)", re.DOTALL)


def dynamic_values(tables: Tables) -> Mask:
    """For every value, whether its shape, or that of what it is a handle of, isn't fully known."""
    return each_distinct(tables.values["type"], _is_dynamic)


def xla_values(tables: Tables) -> Mask:
    """For every value, whether XLA has its type. It has no strings and no resources."""
    return each_distinct(tables.values["type"], lambda type: not _HOST_ONLY.fullmatch(canonical.element_type(type)))


def _is_dynamic(type: str) -> bool:
    element = canonical.element_type(type)
    if element == type:
        return False
    if handle := _WITH_SUBTYPES.fullmatch(element):
        subtypes = canonical.split(handle[1][1:-1], ",") if handle[1] else []
        if not subtypes or any(_is_dynamic(subtype.strip()) for subtype in subtypes):
            return True
    return shaped(type).elements is None
