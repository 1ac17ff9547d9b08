"""Rewrites a strided convolution, its input and its filter's gradient for an input whose blocks are in its depth."""

from collections.abc import Sequence

from graphstore import steps
from graphstore.derived.devices import parse_device
from graphstore.derived.types import DYNAMIC, shaped
from graphstore.ir.arrays import NONE
from graphstore.syntax import canonical
from graphstore.transforms.optimize._layouts import LIST_DEFAULTS
from graphstore.transforms.optimize._tensors import integers, permuted_type, tensor_type

_UNSTRIDED = "[1, 1, 1, 1]"
_SWAP_BLOCKS = (0, 2, 1, 3, 4, 5)
_KEPT = {"data_format": '"NHWC"', "padding": "", "use_cudnn_on_gpu": "true", **LIST_DEFAULTS}


class SpaceToDepth:
    """The rewrites for one size of block."""

    def __init__(self, buffer: steps.EditBuffer, block: int) -> None:
        self.buffer, self.block = buffer, block

    def on_host(self, op: int, indices: Sequence[int]) -> str | None:
        """Rearranges these operands if all come from an iterator on a CPU, and then returns their new type."""
        buffer, type = self.buffer, None
        values = [buffer.operands(op)[index] for index in indices]
        if not all(map(self._is_host_image, values)):
            return None
        for index, value in zip(indices, values, strict=True):
            type, iterator = self._deepened(value, value), buffer.producer[value]
            attributes = {"block_size": f"{self.block} : i64", "data_format": '"NHWC"'}
            rearranged = buffer.make("tf.SpaceToDepth", [value], type, op, **attributes)
            buffer.place(buffer.producer[rearranged], "after", iterator)
            buffer.set_operand(op, index, rearranged)
        return type

    def _is_host_image(self, value: int) -> bool:
        op = self.buffer.producer[value]
        if self.buffer.name[op] != "tf.IteratorGetNext" or shaped(self.buffer.type[value]).rank != 4:
            return False
        device = parse_device(canonical.unquote(self.buffer.attribute(op, "device", '""')))
        return device is not None and device.type == "CPU"

    def convolution(self, op: int, pad: int) -> None:
        """The convolution's input is the pad's result. The filter's shape must be static."""
        buffer, block = self.buffer, self.block
        input, filter = buffer.operands(op)
        old = shaped(buffer.type[filter]).shape or ()
        height, width, depth, outputs = old
        self._pad(pad, height)
        buffer.set_type(input, self._deepened(input, input))
        buffer.set_attributes(op, {"strides": _UNSTRIDED})

        if height % block or width % block:
            above, left = block - height % block, block - width % block
            height, width = height + above, width + left
            paddings = self._constant([above, 0, left, 0, 0, 0, 0, 0], "i32", op, (4, 2))
            filter = buffer.make("tf.Pad", [filter, paddings], self._like(filter, [height, width, depth, outputs]), op)
        rows, columns = height // block, width // block
        new = [rows, columns, depth * block * block, outputs]
        buffer.set_operand(op, 1, self._regrouped(filter, [rows, block, columns, block, depth, outputs], new, op))

        for user in dict.fromkeys(buffer.users(input)):
            if buffer.name[user] == "tf.Conv2DBackpropFilter" and len(buffer.operands(user)) == 3:
                self._gradient(user, old, new)

    def _pad(self, pad: int, kernel: int) -> None:
        """It now pads blocks, and so it and the casts ahead of it take the deepened input."""
        buffer, reach = self.buffer, (kernel - 1) // 2
        ends = [(reach + 1) // self.block, reach // self.block]
        buffer.set_operand(pad, 1, self._constant([0, 0, *ends, *ends, 0, 0], "i32", pad, (4, 2)))
        chain = [buffer.operands(pad)[0]]
        while buffer.name[cast := buffer.producer[chain[-1]]] == "tf.Cast":
            chain.append(buffer.operands(cast)[0])
        for value in reversed(chain):
            buffer.set_type(value, self._deepened(value, chain[0]))

    def _gradient(self, op: int, old: Sequence[int], new: Sequence[int]) -> None:
        """Computes the new filter's gradient, and takes the old one's from it. The op is left unused."""
        buffer, block = self.buffer, self.block
        input, _, outer = buffer.operands(op)
        kept = {name: text for name, default in _KEPT.items() if (text := buffer.attribute(op, name, default))}
        operands = [input, self._constant(new, "i32", op), outer]
        gradient = buffer.make(buffer.name[op], operands, self._like(input, new), op, strides=_UNSTRIDED, **kept)
        rows, columns, depth, outputs = new[0], new[1], old[2], old[3]
        padded = [rows * block, columns * block, depth, outputs]
        gradient = self._regrouped(gradient, [rows, columns, block, block, depth, outputs], padded, op)
        size, start = self._constant(old, "i32", op), self._constant([0] * 4, "i64", op)
        sliced = buffer.make("tf.Slice", [gradient, start, size], self._like(gradient, old), op)
        if buffer.result[op] != NONE:
            buffer.replace_uses(buffer.result[op], sliced)

    def _regrouped(self, value: int, split: Sequence[int], joined: Sequence[int], op: int) -> int:
        """The value, reshaped to six dimensions, with the second and the third swapped, and reshaped to four."""
        buffer = self.buffer
        value = buffer.make("tf.Reshape", [value, self._constant(split, "i64", op)], self._like(value, split), op)
        swapped = permuted_type(buffer.type[value], _SWAP_BLOCKS)
        value = buffer.make("tf.Transpose", [value, self._constant(_SWAP_BLOCKS, "i32", op)], swapped, op)
        return buffer.make("tf.Reshape", [value, self._constant(joined, "i64", op)], self._like(value, joined), op)

    def _constant(self, numbers: Sequence[int], dtype: str, op: int, shape: Sequence[int] | None = None) -> int:
        value, type = integers(numbers, dtype, shape)
        return self.buffer.make("tf.Const", [], type, op, value=value)

    def _like(self, value: int, shape: Sequence[int]) -> str:
        return tensor_type(shape, shaped(self.buffer.type[value]).dtype)

    def _deepened(self, value: int, image: int) -> str:
        """A type with the value's elements, and the image's shape once its blocks are in its depth."""
        batch, *sides, depth = shaped(self.buffer.type[image]).shape or ()
        sides = [side if side == DYNAMIC else side // self.block for side in sides]
        return self._like(value, [batch, *sides, depth if depth == DYNAMIC else depth * self.block**2])
