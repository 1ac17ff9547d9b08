"""Writes the text of one form: the mirror of `parser`."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from graphstore.syntax import canonical
from graphstore.syntax.form import Argument, Body, Form, implied_arguments
from graphstore.syntax.holes import placeholder

INDENT = placeholder(" ")
NEW_LINE = "\n" + INDENT
REGION = placeholder("")
"""Stands between a region's braces."""


class Writer:
    def __init__(self, op: Form, spellings: Mapping[str, str]) -> None:
        self.attributes = op.attributes | op.properties
        """Those that nothing has written yet."""
        self.regions: list[Body] = []
        """The regions so far, as the parser should find them."""
        self.folded: Body | None = None
        self.declared: list[Argument] = []
        self._op = op
        self._operands_taken = 0
        self._spellings = spellings
        self._parts: list[str | Callable[[], str]] = []

    def text(self) -> str:
        return "".join(part if isinstance(part, str) else part() for part in self._parts)

    def write(self, *parts: str) -> None:
        self._parts += parts

    def attribute(self, text: str) -> str:
        """The attribute with the aliases that it was written with."""
        return self._spellings.get(text, text)

    def type(self, text: str) -> str:
        # An attribute's alias may stand for a type, but only where an attribute goes.
        spelling = self._spellings.get(text, text)
        return text if spelling.startswith("#") else spelling

    def types(self, types: list[str]) -> str:
        return ", ".join(map(self.type, types))

    def signature(self, inputs: list[str], results: list[str]) -> str:
        return canonical.function_type([*map(self.type, inputs)], [*map(self.type, results)])

    def dictionary(self, attributes: Mapping[str, str]) -> str:
        return canonical.dictionary({name: self.attribute(value) for name, value in attributes.items()})

    def respelled(self, dictionary: str) -> str:
        return self.dictionary(canonical.entries(dictionary)) if self._spellings else dictionary

    def remaining_attributes(self, prefix: str) -> None:
        """A dictionary of the attributes that the rest of the statement, before or after, doesn't write."""
        self._parts.append(lambda: prefix + self.dictionary(self.attributes) if self.attributes else "")

    @property
    def operands_left(self) -> int:
        return len(self._op.operands) - self._operands_taken

    def take_operands(self, count: int | None = None) -> tuple[list[str], list[str]]:
        """The next operands, by default all, and their types."""
        taken = slice(self._operands_taken, self._operands_taken + (self.operands_left if count is None else count))
        self._operands_taken = taken.stop
        return self._op.operands[taken], self._op.operand_types[taken]

    def take_integers(self, name: str) -> list[int]:
        """The items of an attribute that is a dense array."""
        return [int(item) for item in canonical.dense_array_items(self.attributes.pop(name))]

    def argument(self, argument: Argument, attributes: str = "") -> str:
        return f"{argument.name}: {self.type(argument.type)}{attributes}{self.location(argument.location)}"

    def location(self, location: str | None) -> str:
        return f" {location}" if location else ""

    def next_region(self) -> Body:
        return self._op.regions[len(self.regions)]

    def region(self, body: Body, *, has_block: bool = False, elided: str | None = None) -> None:
        """Braces for a region. If it `has_block` anyway, an empty block needs no label to show it.

        A terminator named `elided` is left out if the parser would put the same one back.
        """
        labelled = not self.declared and (bool(body.arguments) if has_block else body.contents.labelled)
        written = sum(region.written is not None for region in self.regions)
        contents = body.contents._replace(labelled=labelled)
        elides = body.ends_bare and contents.ending is not None and contents.ending.name == elided
        self.regions.append(Body(contents, self.declared, [], written, elides))
        self.declared = []
        self.write("{", REGION, "}")

    def fold(self, body: Body) -> None:
        """Notes that the text stands for the ops that the body holds. Any braces so far are the first one's."""
        wrapped, terminator = body.implied
        arguments = implied_arguments([argument.type for argument in body.arguments], self._op.location)
        operands = [argument.name for argument in arguments] or wrapped.operands
        wrapped = replace(wrapped, operands=operands, regions=self.regions)
        self.folded = Body(body.contents._replace(labelled=False), arguments, [wrapped, terminator])

    def generic_op(self, op: Form) -> None:
        self.write(f'"{op.name}"')
        self.generic_parts(op)

    def generic_parts(self, op: Form) -> None:
        self.write("(", ", ".join(op.operands), ")")
        if op.successors:
            self.write("[", ", ".join(op.successors), "]")
        if op.properties:
            self.write(" <", op.properties.get("") or self.dictionary(op.properties), ">")
        for index, body in enumerate(op.regions):
            self.write(", " if index else " (")
            self.region(body)
        if op.regions:
            self.write(")")
        if op.attributes:
            self.write(" ", self.dictionary(op.attributes))
        self.write(" : ", self.signature(op.operand_types, op.result_types))
