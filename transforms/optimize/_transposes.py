"""Moves transposes across ops, one op at a time. Each move can make others possible, so they go through a buffer.

The order of the moves decides which constants are kept and where they stand, and is TensorFlow's.
"""

from functools import lru_cache

from graphstore import steps
from graphstore.derived.types import shaped
from graphstore.ir.arrays import NONE, Ints, ints
from graphstore.passes import Context
from graphstore.syntax import canonical
from graphstore.transforms.optimize._layouts import INTO, LAYOUTS, NCHW, NHWC, Layout, Passing
from graphstore.transforms.optimize._tensors import (
    Permutation,
    integers,
    inverse_of,
    is_permutation,
    permuted_list,
    permuted_type,
)
from graphstore.verify.tf_types import shapes_agree

TRANSPOSE, _CONST = "tf.Transpose", "tf.Const"
_PASSABLE = {name: layout for name, layout in LAYOUTS.items() if layout.passing}
# Transposes in two blocks may be on two devices, and those that a host can do are then left as they are.
_HOST_TYPES = {"i1", "f16", "bf16", "f32", "f64", "complex<f32>", "complex<f64>"} | {
    f"{sign}i{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
_shaped = lru_cache(maxsize=4096)(shaped)


class Transposes:
    def __init__(self, ir: Context, use_order: Ints | None = None) -> None:
        tables, found = ir.tables, ints(ir.find("general/ops-named", names=[TRANSPOSE]), "op")
        is_misshapen = (tables.op_uses.counts[found] != 2) | (tables.op_results.counts[found] != 1)
        tables.refuse(found[is_misshapen], "must have two operands and one result")
        self._transposes: list[int] = found.tolist()
        self._numbers: dict[int, tuple[int, ...]] = {}
        """By constant op."""
        for numbers, ops in ir.query("optimize/integer-constants").iter_rows():
            self._numbers |= dict.fromkeys(ops, tuple(numbers))
        self.buffer = steps.EditBuffer(ir, use_order)

    def move_to_begin(self) -> None:
        buffer = self.buffer
        pending = [buffer.producer[buffer.operands(transpose)[0]] for transpose in buffer.in_order(self._transposes)]
        while pending:
            op = pending.pop()
            if (layout := self._layout(op)) and layout.passing is Passing.FREE:
                pending += self._pass_up(op)
        self._cancel()

    def move_to_end(self, into_ops: bool) -> None:
        buffer = self.buffer
        pending = [user for op in buffer.in_order(self._transposes) for user in buffer.users(buffer.result[op])]
        while pending:
            op = pending.pop()
            if (layout := self._layout(op)) and (into_ops or layout.passing is Passing.FREE):
                pending += self._pass_down(op, layout)
        self._cancel()

    def _layout(self, op: int) -> Layout | None:
        """That of an op which a transpose may pass."""
        layout = _PASSABLE.get(self.buffer.name[op])
        is_whole = layout and len(self.buffer.operands(op)) >= len(layout.operands) and self.buffer.result[op] != NONE
        return layout if is_whole else None

    def _constant(self, op: int) -> tuple[int, ...] | None:
        """The integers of the op's second operand, if that is a tf.Const."""
        buffer, operands = self.buffer, self.buffer.operands(op)
        is_const = len(operands) == 2 and buffer.name[buffer.producer[operands[1]]] == _CONST
        return self._numbers.get(buffer.producer[operands[1]]) if is_const else None

    def _shared_permutation(self, ops: list[int]) -> Permutation | None:
        """That of the ops, if they are all transposes by equal constants."""
        buffer = self.buffer
        numbers = self._constant(ops[0]) if ops and buffer.name[ops[0]] == TRANSPOSE else None
        if numbers is None or not is_permutation(numbers):
            return None
        for other in ops[1:]:
            if buffer.name[other] != TRANSPOSE or self._constant(other) != numbers:
                return None
            if buffer.type[buffer.operands(other)[1]] != buffer.type[buffer.operands(ops[0])[1]]:
                return None
        return numbers

    def _hoisted_constant(self, transpose: int, op: int) -> int:
        constant = self.buffer.operands(transpose)[1]
        self.buffer.place(self.buffer.producer[constant], "start", op)
        return constant

    def _pass_up(self, op: int) -> list[int]:
        """Transposes the op's operands in place of its result, if all its users do. Returns the ops to try next."""
        buffer = self.buffer
        result, operands = buffer.result[op], buffer.operands(op)
        spare = buffer.users(result)
        if (permutation := self._shared_permutation(spare)) is None:
            return []
        transposed = buffer.type[buffer.result[spare[0]]]
        types = [permuted_type(buffer.type[value], permutation) for value in operands]
        may_broadcast = len(operands) > 1 and any(_shaped(type).shape is None for type in (transposed, *types))
        if may_broadcast or not all(types):
            return []

        constant = self._hoisted_constant(spare[0], op)
        buffer.set_type(result, transposed)
        for transpose in spare:
            buffer.replace_uses(buffer.result[transpose], result)
        # TensorFlow's test for whether a transpose may be used again, with its attributes and location.
        reusable = permuted_type(transposed, permutation) if _shaped(transposed).shape is not None else None
        for index, (value, type) in enumerate(zip(operands, types, strict=True)):
            if spare and buffer.type[value] == reusable:
                new = self._reused(spare.pop(0), value, constant, "before", op)
                if not shapes_agree(buffer.type[new], type):
                    buffer.set_type(new, type)
            else:
                new = self._made(value, constant, type, op)
            buffer.set_operand(op, index, new)
        for transpose in spare:
            buffer.erase(transpose)
        return [buffer.producer[value] for value in operands]

    def _pass_down(self, op: int, layout: Layout) -> list[int]:
        """Transposes the op's result in place of its operands, if all come transposed. Returns the ops to try next."""
        buffer = self.buffer
        transposes = [buffer.producer[buffer.operands(op)[index]] for index in layout.operands]
        if (permutation := self._shared_permutation(transposes)) is None:
            return []
        result = buffer.result[op]
        type = buffer.type[result]
        untransposed = permuted_type(type, inverse_of(permutation))
        if (layout.results and not untransposed) or not self._adapt(op, layout, permutation):
            return []

        constant = self._hoisted_constant(transposes[0], op)
        spare = [transpose for transpose in transposes if buffer.has_one_use(buffer.result[transpose])]
        for index, transpose in zip(layout.operands, transposes, strict=True):
            buffer.set_operand(op, index, buffer.operands(transpose)[0])
        users = buffer.users(result) if layout.results else []
        if layout.results:
            buffer.set_type(result, untransposed)
            if spare:
                new = self._reused(spare.pop(), result, constant, "after", op)
                buffer.set_type(new, type)
            else:
                new = self._made(result, constant, type, op)
                buffer.place(buffer.producer[new], "after", op)
            buffer.replace_uses(result, new)
            buffer.set_operand(buffer.producer[new], 0, result)
        for transpose in spare:
            buffer.erase(transpose)
        return users

    def _made(self, value: int, constant: int, type: str, op: int) -> int:
        new = self.buffer.make(TRANSPOSE, (value, constant), type, op)
        self._transposes.append(self.buffer.producer[new])
        return new

    def _reused(self, transpose: int, value: int, constant: int, side: str, op: int) -> int:
        self.buffer.place(transpose, side, op)
        self.buffer.set_operand(transpose, 0, value)
        self.buffer.set_operand(transpose, 1, constant)
        return self.buffer.result[transpose]

    def _adapt(self, op: int, layout: Layout, permutation: Permutation) -> bool:
        """Makes the op take its operand untransposed, if it can."""
        if layout.passing is Passing.FREE:
            return True
        if layout.passing is Passing.FORMAT:
            return self._change_format(op, layout, permutation)
        numbers, rank = self._constant(op), len(permutation)
        if numbers is None:
            return False
        if layout.passing is Passing.AXES and all(-rank <= axis < rank for axis in numbers):
            adapted, shape = [permutation[axis] for axis in numbers], None
        elif layout.passing is Passing.PADDINGS and len(numbers) == 2 * rank:
            adapted, shape = [numbers[2 * axis + end] for axis in inverse_of(permutation) for end in (0, 1)], (rank, 2)
        else:
            return False
        value, type = integers(adapted, "i32", shape)
        constant = self.buffer.make(_CONST, (), type, op, value=value)
        self._numbers[self.buffer.producer[constant]] = tuple(adapted)
        self.buffer.set_operand(op, 1, constant)
        return True

    def _change_format(self, op: int, layout: Layout, permutation: Permutation) -> bool:
        buffer = self.buffer
        format = canonical.unquote(buffer.attribute(op, "data_format", f'"{NHWC}"'))
        if INTO.get(format) != permutation or (layout.trains and buffer.attribute(op, "is_training") != "false"):
            return False
        target = NCHW if format == NHWC else NHWC
        lists = {name: permuted_list(buffer.attribute(op, name), INTO[target]) for name in layout.passing_lists}
        if possible := all(lists.values()):
            buffer.set_attributes(op, {"data_format": f'"{target}"', **lists})
        return possible

    def _cancel(self) -> None:
        """Bypasses each transpose that does nothing, or that undoes the one before it."""
        buffer, producer, type = self.buffer, self.buffer.producer, self.buffer.type
        for transpose in buffer.in_order(self._transposes):
            (source, constant), result = buffer.operands(transpose), buffer.result[transpose]
            permutation, earlier = self._numbers.get(producer[constant]), producer[source]
            if permutation is None or not is_permutation(permutation):
                continue
            if type[source] == type[result] and permutation == tuple(range(len(permutation))):
                buffer.replace_uses(result, source)
            elif buffer.name[earlier] == TRANSPOSE and permutation:
                origin, undone = buffer.operands(earlier)
                apart = buffer.block[earlier] != buffer.block[transpose]
                if (
                    self._numbers.get(producer[undone]) == inverse_of(permutation)
                    and type[origin] == type[result]
                    and not (apart and _shaped(type[source]).dtype in _HOST_TYPES)
                ):
                    buffer.replace_uses(result, origin)
