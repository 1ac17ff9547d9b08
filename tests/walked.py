"""A program as objects, read from its generic text line by line, to check the graph's answers against."""

import math
import re
from dataclasses import dataclass, field

from graphstore.syntax.canonical import split

_OP = re.compile(r'\s*(?:(%.*?) = )?"([^"]+)"\(([^)]*)\)(.*)')
_WIDTHS = {"f32": 4, "bf16": 2, "i32": 4, "i64": 8, "i1": 1, "ui32": 4, "ui64": 8, "f64": 8, "index": 8, "f16": 2}


@dataclass(eq=False, repr=False)
class Value:
    owner: "Op"
    index: int
    is_result: bool
    type: str = ""
    users: list = field(default_factory=list)

    @property
    def origin(self):
        """Itself, or what its island yields for it."""
        if self.is_result and self.owner.name == "tf_executor.island" and "control" not in self.type:
            return self.owner.children[-1].operands[self.index].origin
        return self

    @property
    def dimensions(self):
        return re.match(r"(?:(?:tensor|memref)<((?:[\d?*]+x)*))?", self.type)[1] or ""

    @property
    def dtype(self):
        return re.sub(r"^(?:tensor|memref)<(?:[\d?*]+x)*|>$", "", self.type)

    @property
    def dynamic(self):
        return bool(set("?*") & set(self.dimensions))

    @property
    def bytes(self):
        return 0 if self.dynamic else _WIDTHS.get(self.dtype, 0) * math.prod(map(int, self.dimensions.split("x")[:-1]))


@dataclass(eq=False, repr=False)
class Op:
    name: str
    line: int
    parent: "Op | None"
    operands: list
    text: str
    results: list = field(default_factory=list)
    arguments: list = field(default_factory=list)
    children: list = field(default_factory=list)
    consumers: list = field(default_factory=list)

    def find(self, pattern):
        found = re.search(pattern, self.text)
        return found and found[1]

    def producer(self, index):
        origin = self.operands[index].origin
        return origin.owner if origin.is_result and "control" not in origin.type else None

    @property
    def func(self):
        return self.find(r'sym_name = "(.*?)"') if self.name == "func.func" else self.parent.func if self.parent else ""

    @property
    def size(self):
        return sum(1 + child.size for child in self.children)


def walk(text):
    ops, around, values = [], [], {}
    for line, statement in enumerate(text.splitlines(), 1):
        if found := _OP.fullmatch(statement):
            operands = [values[name] for name in re.findall(r"%[\w#]+", found[3])]
            op = Op(found[2], line, around[-1] if around else None, operands, found[4])
            for name, count in re.findall(r"(%\w+)(?::(\d+))?", found[1] or ""):
                for member in [f"{name}#{n}" for n in range(int(count))] if count else [name]:
                    op.results.append(values.setdefault(member, Value(op, len(op.results), True)))
            for index, value in enumerate(operands):
                value.users.append(op)
                if op.name != "tf_executor.yield" and op.producer(index):
                    op.producer(index).consumers.append(op)
            if around:
                around[-1].children.append(op)
            ops.append(op)
            around.append(op)
        elif found := re.match(r"\s*\^\w+\((.*)\):", statement):
            for index, (name, type) in enumerate(argument.split(": ", 1) for argument in split(found[1])):
                values[name] = Value(around[-1], index, False, type)
                if not around[-1].children:
                    around[-1].arguments.append(values[name])
        elif statement.lstrip().startswith("})"):
            around[-1].text += statement
        if " -> " in statement and not statement.endswith("{"):
            op, types = around.pop(), statement.rpartition(" -> ")[2]
            for result, type in zip(op.results, split(types[1:-1]) if types[0] == "(" else [types], strict=False):
                result.type = type
    return ops
