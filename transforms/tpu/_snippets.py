"""Writes the text of a few ops, for `steps.splice`, where their number depends on attributes."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from graphstore.syntax import canonical

STRING = "!tf_type.string"
PROGRAM = f"tensor<3x{STRING}>"


class Value(NamedTuple):
    name: str
    type: str


class Snippet:
    def __init__(self, argument_types: Sequence[str] = (), numbers: Iterator[int] | None = None) -> None:
        self._numbers = numbers or count()
        self.arguments = [Value(f"%{next(self._numbers)}", type) for type in argument_types]
        declared = ", ".join(f"{name}: {type}" for name, type in self.arguments)
        self._lines = [f"^bb0({declared}):"] if declared else []

    def nested(self, argument_types: Sequence[str] = ()) -> "Snippet":
        """A block for a region of an op that is yet to be written."""
        return Snippet(argument_types, self._numbers)

    def op(
        self, name: str, operands: Sequence[Value], types: Sequence[str], /, *regions: str, **attributes: str | None
    ) -> list[Value]:
        """Writes an op with the attributes that aren't None, and returns its results."""
        group = f"%{next(self._numbers)}"
        results = f"{group}:{len(types)} = " if types else ""
        bodies = " (" + ", ".join(f"{{\n{region}\n}}" for region in regions) + ")" if regions else ""
        given = canonical.dictionary({key: value for key, value in attributes.items() if value is not None})
        signature = canonical.function_type([value.type for value in operands], types)
        used = ", ".join(value.name for value in operands)
        self._lines.append(f'{results}"{name}"({used}){bodies} {given} : {signature}')
        return [Value(f"{group}#{index}", type) for index, type in enumerate(types)]

    def constant(self, value: str, **attributes: str | None) -> Value:
        return self.op("tf.Const", [], [value.rpartition(" : ")[2]], value=value, **attributes)[0]

    def launch(
        self, device: str, name: str, operands: Sequence[Value], types: Sequence[str], /, **attributes: str | None
    ) -> list[Value]:
        """Writes an op in a launch of its own."""
        body = self.nested()
        region = body.returning(body.op(name, operands, types, **attributes))
        return self.op("tf_device.launch", [], types, region, device=canonical.quote(device))

    def returning(self, values: Sequence[Value]) -> str:
        """The finished block."""
        self.op("tf_device.return", values, [])
        return "\n".join(self._lines)
