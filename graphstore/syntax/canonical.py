"""Building and taking apart types and attributes in the one spelling that the tables hold."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from graphstore.syntax.holes import BARE_ID, CLOSE, OPEN, STRING

UNIT = "unit"
CONTROL = "!tf_executor.control"
PLAIN_STRING = r'"(?:[ !#-\[\]-~]|\\\\|\\(?:[0189A-F][0-9A-F]|22|7F))*"'
"""Matches the strings that `quote` writes."""

_BARE_ID = re.compile(BARE_ID)
_PRINTABLE = bytes(range(ord(" "), ord("~") + 1)).replace(b'"', b"")
_ESCAPE = re.compile(rb'\\([nt"\\]|[0-9A-Fa-f]{2})')
_NAMED_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
_ENTRY = re.compile(f"({STRING}|[^ ]+)(?: = (.*))?", re.DOTALL)
_NUMBER = re.compile(r"[0-9]+\.[0-9]*(?:[eE][-+]?[0-9]+)?")
_PLAIN_FLOAT = re.compile(r"-?([0-9]{1,99}\.[0-9]{0,99})(?:e[-+]?[0-9]{1,2})?")
_FLAT_BRACKETS = rf'<[\w?*!.]*>(?!=)|\{{(?:[^][(){{}}<>"]++|{STRING})*+\}}'
_SHAPED = re.compile(
    rf"((?:tensor|vector|memref)<(?:(?:[0-9]+|[?*]|\[[0-9]+\])x|{OPEN}[0-9]+{CLOSE})*)(.*)>", re.DOTALL
)


def quote(text: str | bytes) -> str:
    """A string attribute that holds the text."""
    data = text.encode() if isinstance(text, str) else text
    escaped = data.replace(b"\\", b"\\\\")
    for byte in set(data.translate(None, _PRINTABLE)):
        escaped = escaped.replace(bytes([byte]), b"\\%02X" % byte)
    return f'"{escaped.decode()}"'


def string_bytes(literal: str) -> bytes:
    return _ESCAPE.sub(lambda m: _NAMED_ESCAPES.get(m[1]) or bytes([int(m[1], 16)]), literal[1:-1].encode())


def unquote(literal: str) -> str:
    return string_bytes(literal).decode(errors="replace") if "\\" in literal else literal[1:-1]


def requote(literal: str) -> str:
    return quote(string_bytes(literal))


def bare_or_quoted(literal: str) -> str:
    """How a string is written where it names a symbol or an attribute."""
    return literal[1:-1] if _BARE_ID.fullmatch(literal[1:-1]) else literal


def reference(name: str) -> str:
    """The `@name` or `@"name"` that refers to a `sym_name`. Only a bare name is ever a placeholder."""
    return "@" + (name[1:-1] if OPEN in name else bare_or_quoted(name))


def symbol_name(reference: str) -> str:
    """The `sym_name` that `@name` or `@"name"` refers to."""
    return reference[1:] if reference.startswith('@"') else f'"{reference[1:]}"'


def split(text: str, separator: str = ", ") -> list[str]:
    """Cuts at each separator that is outside all strings and brackets."""
    parts, start, depth = [], 0, 0
    for token in _tokens(separator).finditer(text):
        found = token[0]
        if found == separator:
            if depth == 0:
                parts.append(text[start : token.start()])
                start = token.end()
        elif len(found) == 1:
            depth += 1 if found in "([{<" else -1
    return [*parts, text[start:]] if text else []


@cache
def _tokens(separator: str) -> re.Pattern[str]:
    return re.compile(rf"{STRING}|{re.escape(separator)}|{_FLAT_BRACKETS}|->|[<>]=|[][(){{}}<>]")


def elements(bracketed: str) -> list[str]:
    """The items of `[a, b]` or `(a, b)`."""
    return split(bracketed[1:-1])


def array(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def entries(dictionary: str) -> dict[str, str]:
    matches = (_ENTRY.fullmatch(entry) for entry in elements(dictionary))
    return {match[1]: match[2] or UNIT for match in matches if match}


def dictionary(attributes: Mapping[str, str]) -> str:
    ordered = sorted(attributes.items(), key=lambda entry: entry[0].lstrip('"'))
    return "{" + ", ".join(name if value == UNIT else f"{name} = {value}" for name, value in ordered) + "}"


def function_type(inputs: Sequence[str], results: Sequence[str]) -> str:
    return f"({', '.join(inputs)}) -> {result_list(results)}"


def result_list(types: Sequence[str]) -> str:
    return types[0] if len(types) == 1 and not types[0].startswith("(") else f"({', '.join(types)})"


def signature(type: str) -> tuple[list[str], list[str]]:
    """The inputs and results of a function type."""
    inputs, results = split(type, " -> ")
    return elements(inputs), elements(results) if results.startswith("(") else [results]


def element_type(type: str) -> str:
    """That of a shaped type. Any other type is its own."""
    shaped = _SHAPED.fullmatch(type)
    return split(shaped[2])[0] if shaped else type


def with_element_type(type: str, element: str) -> str:
    shaped = _SHAPED.fullmatch(type)
    return f"{shaped[1]}{', '.join([element, *split(shaped[2])[1:]])}>" if shaped else element


def attribute_type(attribute: str) -> str | None:
    if attribute in ("true", "false"):
        return "i1"
    parts = split(attribute, " : ")
    return parts[-1] if len(parts) > 1 else None


def integer(attribute: str) -> int:
    return int(attribute.partition(" : ")[0])


def float_literal(literal: str) -> str:
    """A float of up to six digits as MLIR prints it. Any other number is left as it is."""
    found = _PLAIN_FLOAT.fullmatch(literal)
    if found is None or len(found[1].replace(".", "").strip("0")) > 6:
        return literal
    return f"{float(literal):.6e}"


def dense_array(element: str, items: Iterable[object]) -> str:
    listed = ", ".join(map(str, items))
    return f"array<{element}: {listed}>" if listed else f"array<{element}>"


def dense_array_items(attribute: str) -> list[str]:
    if not attribute.startswith("array<"):
        raise ValueError(f"{attribute} is not a dense array")
    return split(attribute[:-1].partition(": ")[2])


def dense_elements(rows: Sequence[str], type: str) -> str:
    """A constant with these rows, each a number or a list of them. If all numbers are equal, one stands for all."""
    numbers = {number for row in rows for number in row.strip("[]").split(", ")}
    return f"dense<{array(rows) if len(numbers) > 1 else ''.join(numbers)}> : {type}"


def dense_rows(attribute: str) -> list[str]:
    """The rows of a constant with one or two dimensions."""
    found = re.fullmatch(r"dense<([^>\"]*)> : \w+<([0-9]{1,4})x(?:([0-9])x)?i[0-9]+>", attribute)
    if found is None:
        raise ValueError(f"{attribute[:40]} is not a short list of integers")
    written, length, width = found.groups()
    if written.startswith("["):
        return elements(written)
    return [array([written] * int(width)) if width else written] * int(length)


def same_type(first: str, second: str) -> bool:
    """Whether two types differ at most in how a dialect's own body spaces its parts or writes its floats."""

    def loose(type: str) -> str:
        return _NUMBER.sub(lambda m: repr(float(m[0])), "".join(type.split()))

    return loose(first) == loose(second)
