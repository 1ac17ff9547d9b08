"""Numbers as MLIR's printer spells them. The tables keep much of the spelling that they were written in."""

import math
import re
from functools import lru_cache
from typing import Any

import numpy as np
import numpy.typing as npt

from graphstore.derived.types import shaped
from graphstore.ir.arrays import distinct
from graphstore.ir.tables import TEXT, Tables
from graphstore.syntax import canonical

_FLOATS = {"bf16": (16, 8), "f16": (16, 11), "f32": (32, 24), "f64": (64, 53)}
"""By type: its bits in all, and those of its significand."""
_MOST_LISTED = 100
_FLOAT = re.compile(r"(-?\d+\.\S*|0x\w+(?= : ))(?: : (b?f16|f32|f64))?")
_DENSE = re.compile(
    r'dense<("0x(?:[0-9A-Fa-f]{2})+"|[^">(]+)> : (tensor<(?:\d+x)*(b?f16|f32|f64|i1|u?i(?:8|16|32|64))>)'
)


def respelled(tables: Tables) -> Tables:
    ids, values = distinct(tables.attributes["value"])
    numeric = values.str.contains(r"dense<|\d\.\d|0x") & ~values.str.starts_with('"')
    if not numeric.any():
        return tables
    values = values.scatter(numeric.arg_true(), [*map(_spelled, values.filter(numeric))])
    return tables.replace(attributes=tables.attributes.with_columns(value=values.cast(TEXT).gather(ids)))


def _spelled(attribute: str) -> str:
    if attribute[0] == "[":
        return canonical.array(map(_spelled, canonical.elements(attribute)))
    if attribute[0] == "{":
        return canonical.dictionary({name: _spelled(value) for name, value in canonical.entries(attribute).items()})
    if found := _FLOAT.fullmatch(attribute):
        type = found[2] or "f64"
        number = _float(int(_bits([found[1]], type)[0]), type)
        return f"{number} : {type}" if found[2] or "x" in number else number
    if found := _DENSE.fullmatch(attribute):
        try:
            return f"dense<{_elements(found[1], shaped(found[2]).shape or (), found[3])}> : {found[2]}"
        except (ValueError, OverflowError):
            pass  # Elements that don't fit their type aren't checked on reading, either.
    return attribute


def _elements(written: str, shape: tuple[int, ...], type: str) -> str:
    if written[0] != '"':
        bits = _bits(re.findall(r"[^\]\[, ]+", written), type)
    elif type == "i1":
        return written
    else:
        bits = np.frombuffer(bytes.fromhex(written[3:-1]), _storage(type))
    if not len(bits):
        return ""
    if (bits == bits[0]).all():
        return _number(bits[:1], type)[0]
    if math.prod(shape) > _MOST_LISTED and type != "i1":
        return f'"0x{bits.tobytes().hex().upper()}"'
    items = _number(bits, type)
    for size in reversed(shape):
        items = [canonical.array(items[start : start + size]) for start in range(0, len(items), size)]
    [whole] = items
    return whole


def _storage(type: str) -> str:
    return f"<u{max(int(type.lstrip('bfui')) // 8, 1)}"


def _bits(literals: list[str], type: str) -> npt.NDArray[Any]:
    if type not in _FLOATS:
        words = {"true": "1", "false": "0"}
        numbers = [int(words.get(literal, literal), 16 if "x" in literal else 10) % (1 << 64) for literal in literals]
        return np.array(numbers, np.uint64).astype(_storage(type))
    floats = np.array([0.0 if "x" in literal else float(literal) for literal in literals])
    with np.errstate(over="ignore"):
        if type == "bf16":
            wide = floats.astype(np.float32).view(np.uint32)
            bits = ((wide + 0x7FFF + (wide >> 16 & 1)) >> 16).astype(np.uint16)
        else:
            bits = floats.astype(_storage(type).replace("u", "f")).view(_storage(type))
    for place, literal in enumerate(literals):
        if "x" in literal:
            bits[place] = int(literal, 16) % (1 << _FLOATS[type][0])
    return bits


def _number(bits: npt.NDArray[Any], type: str) -> list[str]:
    if type in _FLOATS:
        return [_float(element, type) for element in bits.tolist()]
    if type == "i1":
        return ["true" if element else "false" for element in bits.tolist()]
    return [*map(str, (bits if type[0] == "u" else bits.view(_storage(type).replace("u", "i"))).tolist())]


@lru_cache(maxsize=1 << 12)
def _float(bits: int, type: str) -> str:
    """In six digits if that reads back, else in all that the type needs, else as its bits."""
    width, precision = _FLOATS[type]
    raw, size = (bits << 16, 4) if type == "bf16" else (bits, width // 8)
    value = float(np.array(raw, f"<u{size}").view(f"<f{size}"))
    sign, in_hex = "-" * (bits >> width - 1), f"0x{bits:X}"
    if not math.isfinite(value):
        return in_hex
    digits, power = _digits(abs(value), 6)
    short = f"{sign}{digits[0]}.{digits[1:]:0<6}e{power:+03}"
    if _bits([short], type)[0] == bits:
        return short
    most = 2 + precision * 59 // 196
    digits, power = _digits(abs(value), most)
    zeros = power + 1 - len(digits)
    if power < -3 or zeros > 3 or power >= most:
        return f"{sign}{digits[0]}.{digits[1:] or 0}E{power:+}"
    if power < 0:
        return f"{sign}0.{'0' * (-power - 1)}{digits}"
    return in_hex if zeros >= 0 else f"{sign}{digits[: power + 1]}.{digits[power + 1 :]}"


def _digits(value: float, count: int) -> tuple[str, int]:
    """Up to so many digits, and the first one's power of ten.

    LLVM first cuts off what it takes to be surplus, so that it sometimes rounds down where it should round up.
    """
    if not value:
        return "0", 0
    whole, denominator = value.as_integer_ratio()
    places = denominator.bit_length() - 1
    whole *= 5**places
    cut = max(whole.bit_length() - (count * 196 + 58) // 59, 0) * 59 // 196
    whole //= 10**cut
    surplus = max(len(str(whole)) - count, 0)
    rounded = str((whole + 10**surplus // 2) // 10**surplus)
    return rounded.rstrip("0"), len(rounded) - 1 + surplus + cut - places
