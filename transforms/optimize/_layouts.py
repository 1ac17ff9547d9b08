"""What each op does when its tensors' dimensions are permuted."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from graphstore.transforms.optimize._tensors import Permutation

NHWC, NCHW = "NHWC", "NCHW"
INTO: Mapping[str, Permutation] = {NCHW: (0, 3, 1, 2), NHWC: (0, 2, 3, 1)}
"""The permutation that gives each format from the other."""

LIST_DEFAULTS = {"dilations": "[1, 1, 1, 1]", "explicit_paddings": "[]"}


class Passing(Enum):
    """What lets a transpose pass from an op's operands to its results."""

    FREE = auto()
    """Nothing is needed, in either direction: the op works on each element alone."""
    FORMAT = auto()
    """The op takes the other data format."""
    AXES = auto()
    """Its second operand, a constant list of dimensions, is renumbered."""
    PADDINGS = auto()
    """The rows of its second operand, a constant, are permuted."""


class Layout(NamedTuple):
    operands: tuple[int, ...] = (0,)
    results: tuple[int, ...] = (0,)
    """These and the operands are the tensors that are permuted."""
    passing: Passing | None = None
    gpu_format: str | None = None
    """The `data_format` that is fastest on a GPU, for an op that has one."""
    half_operand: int | None = None
    """If this operand is f16, NHWC is fastest on tensor cores."""
    lists: tuple[str, ...] = ()
    """The attributes with items for each dimension, which a new format permutes."""
    passing_lists: tuple[str, ...] = ()
    """Those of them that a passing transpose permutes."""
    sizes_operand: int | None = None
    """An operand that lists a size for each dimension."""
    trains: bool = False
    """While training, no transpose passes it. Otherwise it is as fast in either format."""
    by_filter: bool = False
    """Its fastest format is known only for f16 and f32 with a 4-D filter, and is NHWC if it is pointwise."""


_CONVOLUTION = Layout(gpu_format=NCHW, half_operand=0, lists=("dilations", "strides", "explicit_paddings"))
_NORMALISATION = Layout(passing=Passing.FORMAT, gpu_format=NCHW, half_operand=0, trains=True)

LAYOUTS: Mapping[str, Layout] = {
    "tf.Add": Layout((0, 1), passing=Passing.FREE),
    "tf.AddV2": Layout((0, 1), passing=Passing.FREE),
    "tf.BiasAdd": Layout(gpu_format=NHWC),
    "tf.Conv2D": _CONVOLUTION._replace(by_filter=True),
    "tf.Conv2DBackpropFilter": _CONVOLUTION._replace(operands=(0, 2), results=(), sizes_operand=1),
    "tf.Conv2DBackpropInput": _CONVOLUTION._replace(operands=(2,), sizes_operand=0, half_operand=1),
    "tf.FusedBatchNormGradV3": Layout((0, 1), gpu_format=NCHW, half_operand=1),
    "tf.FusedBatchNormV2": _NORMALISATION,
    "tf.FusedBatchNormV3": _NORMALISATION,
    "tf.MaxPool": Layout(
        passing=Passing.FORMAT,
        gpu_format=NCHW,
        lists=("ksize", "strides", "explicit_paddings"),
        passing_lists=("ksize", "strides"),
    ),
    "tf.Mean": Layout(results=(), passing=Passing.AXES),
    "tf.Pad": Layout(passing=Passing.PADDINGS),
    "tf.Relu": Layout(passing=Passing.FREE),
    "tf.Tanh": Layout(passing=Passing.FREE),
}
FORMATTED = tuple(name for name, layout in LAYOUTS.items() if layout.gpu_format)
