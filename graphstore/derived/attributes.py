"""The decoded columns of `Attr`."""

import hashlib
import re
from typing import NamedTuple

from graphstore.derived.types import bit_width, shaped
from graphstore.syntax import canonical
from graphstore.syntax.holes import BARE_ID, STRING

LONGEST_INLINE_CONSTANT = 1024
_MOST_INTEGERS = 1024

_INTEGER_TYPE = r"(?:[su]?i\d+|index)"
_ITEM = rf"(?:-?\d{{1,20}}(?: : {_INTEGER_TYPE})?|true|false)"
_STRING = re.compile(rf"({STRING})(?: : .*)?", re.DOTALL)
_SYMBOL = re.compile(rf"@(?:{BARE_ID}|{STRING})")
_ENUM = re.compile(r"#\w+(?:<\w+ |\.\w+<)([A-Za-z_]\w*)>")
_SCALAR = re.compile(_ITEM)
_LIST = re.compile(rf"\[{_ITEM}(?:, {_ITEM})*\]|array<{_INTEGER_TYPE}: .*>")
_DENSE = re.compile(r"dense<([^<>]*)> : (.*)", re.DOTALL)
_SHAPE = re.compile(r"#tf_type\.shape<([\d?x]*)>")
_NUMBERS = re.compile(r"(?<![\w.])(?:-?0x[0-9A-Fa-f]{1,16}|-?\d{1,20}|true|false)\b")


class Decoded(NamedTuple):
    """None where the attribute isn't of that kind."""

    text: str | None = None
    integer: int | None = None
    integers: list[int] | None = None


def is_large(value: str) -> bool:
    return len(value) > LONGEST_INLINE_CONSTANT and value.startswith(("dense<", "sparse<"))


def abbreviated(value: str) -> str:
    """A large constant, with a digest in place of its elements: equal only for equal constants."""
    digest = hashlib.sha256(value.encode()).hexdigest()[:32]
    return f"{value.partition('<')[0]}<elided {digest}> : {value.rpartition('> : ')[2]}"


def decode(value: str) -> Decoded:
    if match := _STRING.fullmatch(value):
        return Decoded(text=canonical.unquote(match[1]))
    if _SYMBOL.fullmatch(value):
        return Decoded(text=canonical.unquote(canonical.symbol_name(value)))
    if match := _ENUM.fullmatch(value):
        return Decoded(text=match[1])
    if _SCALAR.fullmatch(value):
        return Decoded(integer=next(iter(_integers(value) or ()), None))
    if _LIST.fullmatch(value):
        return Decoded(integers=_integers(value))
    if match := _SHAPE.fullmatch(value):
        return Decoded(integers=_integers(match[1].replace("?", "-1").replace("x", " ")))
    if not is_large(value) and (match := _DENSE.fullmatch(value)):
        return _dense(match[1], match[2])
    return Decoded()


def _integers(text: str) -> list[int] | None:
    words = {"true": 1, "false": 0}
    numbers = [words[n] if n in words else int(n, 16 if "x" in n else 10) for n in _NUMBERS.findall(text)]
    return _if_all_fit(numbers)


def _if_all_fit(numbers: list[int]) -> list[int] | None:
    return numbers if all(-(1 << 63) <= number < 1 << 63 for number in numbers) else None


def _dense(elements: str, type: str) -> Decoded:
    tensor = shaped(type)
    dtype, count = tensor.dtype or "", tensor.elements
    if dtype == "!tf_type.string" and count == 1 and (match := re.search(STRING, elements)):
        return Decoded(text=canonical.unquote(match[0]))
    if not re.fullmatch(_INTEGER_TYPE, dtype) or count is None or count > _MOST_INTEGERS:
        return Decoded()
    numbers = _from_hex(elements, dtype) if elements.startswith('"') else _integers(elements)
    if numbers and len(numbers) == 1:
        return Decoded(integer=numbers[0], integers=numbers * count)
    return Decoded(integers=numbers if numbers and len(numbers) == count else None)


def _from_hex(elements: str, dtype: str) -> list[int] | None:
    width = bit_width(dtype) or 0
    if dtype == "i1" or width not in (8, 16, 32, 64) or not re.fullmatch(r'"0x(?:[0-9A-Fa-f]{2})*"', elements):
        return None
    data, size = bytes.fromhex(elements[3:-1]), width // 8
    cells = (data[start : start + size] for start in range(0, len(data), size))
    return _if_all_fit([int.from_bytes(cell, "little", signed=not dtype.startswith("u")) for cell in cells])
