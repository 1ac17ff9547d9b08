"""Trip counts of loops that step a counter from one constant to another."""

import math
import re

from graphstore.analytics import roles
from graphstore.analytics.calls import Calls
from graphstore.analytics.reading import Reader
from graphstore.ir.arrays import NONE

_CONSTANTS = (*roles.hlo("constant"), "arith.constant", "tf.Const")
_ADDS = {
    **dict.fromkeys((*roles.hlo("add"), "tf.Add", "tf.AddV2"), 1),
    **dict.fromkeys((*roles.hlo("subtract"), "tf.Sub"), -1),
}
_TF_COMPARISONS = {"tf.Less": "LT", "tf.LessEqual": "LE", "tf.Greater": "GT", "tf.GreaterEqual": "GE"}
_BOTH = (*roles.hlo("and"), "tf.LogicalAnd")
_MOST_HOPS = 64


def _steps(start: float, stop: float, step: float) -> float:
    return math.nan if not step > 0 or math.isnan(stop - start) else max(-((start - stop) // step), 0)


class Trips:
    """All its numbers are NaN where they aren't known."""

    def __init__(self, reader: Reader, calls: Calls) -> None:
        self._ops, self._values, self._operands = reader.ops, reader.values, reader.skeleton.operands
        self._callees = calls.by_site
        constants = reader.attributes(_CONSTANTS, "value").select("op", "value", "int")
        is_integer = constants["value"].str.contains(
            r"^(dense<\[*-?\d+\]*>|-?\d+) : (tensor<(1x)*)?([su]?i\d+|index)>?$"
        )
        self._constants: dict[int, int] = dict(constants.filter(is_integer).select("op", "int").iter_rows())
        names = ("comparison_direction", "lowerBoundMap", "upperBoundMap", "step")
        found = reader.attributes((*roles.hlo("compare"), "affine.for"), *names)
        self._attributes = {(op, name): text or value for op, name, value, text, _ in found.iter_rows()}

    def of(self, loop: int) -> float:
        if self._name(loop) == "scf.for":
            return _steps(*map(self._constant, self._operands[loop][:3]))
        if self._name(loop) == "affine.for":
            texts = (self._attributes.get((loop, name), "") for name in ("lowerBoundMap", "upperBoundMap", "step"))
            numbers = (re.fullmatch(r"(?:affine_map<\(\) -> \()?(-?\d+)(?:\)>| : index)", text) for text in texts)
            return _steps(*(int(number[1]) if number else math.nan for number in numbers))
        blocks = (self._callees[loop] + 1).tolist() or self._ops.blocks[loop].tolist()
        if len(blocks) != 2:
            return math.nan
        return self._while(loop, blocks[0], blocks[1], self._returned(blocks[0], 0), _MOST_HOPS // 16)

    def _while(self, loop: int, condition: int, body: int, test: int, depth: int) -> float:
        op = self._definer(test)
        sides = [self._source(value) for value in self._operands[op]] if op != NONE else []
        if len(sides) != 2:
            return math.nan
        if self._name(op) in _BOTH and depth:
            counts = [self._while(loop, condition, body, side, depth - 1) for side in sides]
            return math.nan if math.isnan(sum(counts)) else min(counts)
        (left, left_step), (right, right_step) = (self._progress(loop, condition, body, side) for side in sides)
        gap, closing = right - left, left_step - right_step
        direction = _TF_COMPARISONS.get(self._name(op)) or self._attributes.get((op, "comparison_direction"))
        if direction not in ("LT", "LE", "GT", "GE"):
            return math.nan
        sign = 1 if direction[0] == "L" else -1
        return _steps(0, sign * gap + (direction[1] == "E"), sign * closing)

    def _progress(self, loop: int, condition: int, body: int, value: int) -> tuple[float, float]:
        """Of a value in the condition: what it is at first, and what each trip adds."""
        index = self._argument(value, condition)
        if index == NONE:
            return self._constant(value), 0
        start, after = self._constant(self._operand(loop, index)), self._returned(body, index)
        if self._argument(after, body) == index:
            return start, 0
        op = self._definer(after)
        if self._name(op) in _ADDS:
            sign, first, second = _ADDS[self._name(op)], self._operand(op, 0), self._operand(op, 1)
            if self._argument(first, body) == index:
                return start, sign * self._constant(second)
            if self._argument(second, body) == index and sign > 0:
                return start, self._constant(first)
        return start, math.nan

    def _name(self, op: int) -> str:
        return "" if op == NONE else self._ops.names[int(self._ops.name[op])]

    def _definer(self, value: int) -> int:
        return int(self._values.op[value]) if value != NONE and self._values.is_result[value] else NONE

    def _argument(self, value: int, block: int) -> int:
        is_one = value != NONE and not self._values.is_result[value] and self._values.op[value] == block
        return int(self._values.index[value]) if is_one else NONE

    def _constant(self, value: int) -> float:
        return self._constants.get(self._definer(self._source(value)), math.nan)

    def _operand(self, op: int, index: int) -> int:
        return self._source(self._operands[op][index]) if index < self._operands.counts[op] else NONE

    def _returned(self, block: int, index: int) -> int:
        return self._operand(self._ops.ending[block], index)

    def _source(self, value: int) -> int:
        """Behind islands, graphs and identities."""
        for _ in range(_MOST_HOPS):
            op = self._definer(value)
            if self._name(op) not in (roles.ISLAND, roles.GRAPH, "tf.Identity"):
                break
            passed = self._operands[self._ops.ending[op + 1] if self._ops.last[op] > op else op]
            if self._values.index[value] >= len(passed):
                break
            value = passed[self._values.index[value]]
        return int(value)
