"""Gives constants that were written by hand the spelling that MLIR prints, so that equal ones have equal text."""

import math
import re

import polars as pl

from graphstore.syntax import canonical

_CONSTANT = r'^dense<([^">(]+)> : (?:tensor|vector)<((?:[0-9]{1,9}x)*)'
_ELEMENT = r"[^\]\[, ]+"
_SHORT_FLOAT = r"(?:^|[\[ ])-?(?:[0-9]\.[0-9]{0,5}e|[0-9]{1,7}\.[0-9]{0,7}(?:$|[\],]))"


def respelled(attributes: pl.Series, kept: list[str]) -> pl.Series:
    """The attributes, in which one number stands for a list of equal ones and short floats are in full."""
    elements = pl.col("attribute").str.extract(_CONSTANT)
    is_splat = elements.str.starts_with("[") & (elements.str.extract_all(_ELEMENT).list.n_unique() == 1)
    suspect = (is_splat | elements.str.contains(_SHORT_FLOAT)) & ~pl.col("attribute").is_in(kept)
    suspects = attributes.to_frame("attribute").filter(suspect).to_series().unique()
    return attributes.replace({text: _respelled(text) for text in suspects}) if len(suspects) else attributes


def _respelled(constant: str) -> str:
    parts = re.match(_CONSTANT, constant)
    assert parts
    written = re.sub(_ELEMENT, lambda element: canonical.float_literal(element[0]), parts[1])
    elements = re.findall(_ELEMENT, written)
    if len(set(elements)) == 1 and len(elements) == math.prod(map(int, parts[2].split("x")[:-1])):
        written = elements[0]
    return f"dense<{written}{constant[parts.end(1) :]}"
