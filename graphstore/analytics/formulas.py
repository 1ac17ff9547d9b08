"""The FLOPs of one op, by XLA's conventions. An op that isn't here has an unknown cost.

A multiply-add is two, any other operation on an element is one, and moving data is free.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from graphstore.analytics import roles
from graphstore.derived.attributes import decode
from graphstore.derived.types import DYNAMIC
from graphstore.facts import Trait, facts_of

Shape = tuple[int, ...]


class UnknownError(Exception):
    """A formula needs a size that the program doesn't give."""


class Signature(NamedTuple):
    operands: Sequence[Shape | None]
    results: Sequence[Shape | None]
    attributes: Mapping[str, str]

    def operand(self, index: int) -> Shape:
        return _static(self.operands[index])

    @property
    def result(self) -> Shape:
        return _static(self.results[0])

    def integers(self, name: str, default: Sequence[int] = ()) -> Sequence[int]:
        decoded = decode(self.attributes.get(name, ""))
        return decoded.integers or (default if decoded.integer is None else [decoded.integer])

    def flag(self, *names: str) -> bool:
        return any(self.attributes.get(name) == "true" for name in names)


def _static(shape: Shape | None) -> Shape:
    if shape is None or DYNAMIC in shape:
        raise UnknownError
    return shape


def _dot_general(op: Signature) -> int:
    found = re.search(r"lhs_contracting_dimensions = \[(.*?)\]", op.attributes["dot_dimension_numbers"])
    contracted = [op.operand(0)[int(axis)] for axis in re.findall(r"\d+", found[1] if found else "")]
    return 2 * math.prod(op.result) * math.prod(contracted)


def _matmul(op: Signature) -> int:
    return 2 * math.prod(op.result) * op.operand(0)[-2 if op.flag("transpose_a", "adj_x") else -1]


def _einsum(op: Signature) -> int:
    inputs, output = (decode(op.attributes["equation"]).text or "").replace(" ", "").split("->")
    summed: dict[str, int] = {}
    for index, subscripts in enumerate(inputs.split(",")):
        (before, _, after), shape = subscripts.partition("..."), op.operand(index)
        sizes = [*zip(before, shape, strict=False), *zip(after[::-1], shape[::-1], strict=False)]
        summed |= {letter: size for letter, size in sizes if letter not in output}
    if "," not in inputs:
        return math.prod(op.result) * (math.prod(summed.values()) - 1)
    return 2 * math.prod(op.result) * math.prod(summed.values())


def _taps(size: int, kernel: int, outputs: int, stride: int, low: int, spread: int = 1, dilation: int = 1) -> int:
    """Along one axis: how many pairs of an output and a kernel element meet the input, not padding or a hole."""
    period, total = spread // math.gcd(stride, spread), 0
    for shift in range(-low, kernel * dilation - low, dilation):
        first, last = max(-(shift // stride), 0), min(((size - 1) * spread - shift) // stride, outputs - 1)
        hits = (output for output in range(first, first + period) if (output * stride + shift) % spread == 0)
        total += len(range(next(hits, last + 1), last + 1, period))
    return total


def _convolution(op: Signature) -> int:
    layouts = re.findall(r"\[([\w, ]*)\]", op.attributes["dimension_numbers"])
    image, kernel, output = (
        dict(zip(layout.split(", "), shape, strict=True))
        for layout, shape in zip(layouts, (op.operand(0), op.operand(1), op.result), strict=True)
    )
    axes = len(image) - 2
    strides, spreads, dilations = (
        op.integers(name, [1] * axes) for name in ("window_strides", "lhs_dilation", "rhs_dilation")
    )
    lows = op.integers("padding", [0, 0] * axes)[::2]
    taps = (
        _taps(image[str(n)], kernel[str(n)], output[str(n)], strides[n], lows[n], spreads[n], dilations[n])
        for n in range(axes)
    )
    return 2 * output["b"] * output["f"] * kernel["i"] * math.prod(taps)


def _tf_convolution(places: tuple[int, int, int], *, depthwise: bool = False) -> Callable[[Signature], int]:
    """`places` are those of the image, the filter and the output among the op's first result and its operands."""

    def flops(op: Signature) -> int:
        image, kernel, output = (op.operand(place - 1) if place else op.result for place in places)
        if not len(image) == len(kernel) == len(output) > 2:
            raise UnknownError
        channels_first = op.attributes.get("data_format", "").startswith('"NC')
        strides, dilations = (op.integers(name, [1] * len(image)) for name in ("strides", "dilations"))
        lows = op.integers("explicit_paddings", [0, 0] * len(image))[::2]
        total = 2 * output[0] * output[1 if channels_first else -1] * (1 if depthwise else kernel[-2])
        for axis, width in enumerate(kernel[:-2], 1 + channels_first):
            reach = (output[axis] - 1) * strides[axis] + (width - 1) * dilations[axis] + 1
            low = max(reach - image[axis], 0) // 2 if op.attributes["padding"] == '"SAME"' else lows[axis]
            total *= _taps(image[axis], width, output[axis], strides[axis], low, dilation=dilations[axis])
        return total

    return flops


def _reduction(op: Signature) -> int:
    return max(math.prod(op.operand(0)) - math.prod(op.result), 0)


def _windows(name: str, extra: int = 0, operand: int | None = None) -> Callable[[Signature], int]:
    """There is a window for each element of the result, or of an operand. Each takes one less than its size."""

    def flops(op: Signature) -> int:
        count = math.prod(op.result if operand is None else op.operand(operand))
        return count * (math.prod(op.integers(name)) - 1 + extra)

    return flops


def _sort(op: Signature) -> int:
    count = math.prod(op.operand(0))
    return count * (count - 1).bit_length()


def _per_input(flops: int, index: int = 0) -> Callable[[Signature], int]:
    return lambda op: flops * math.prod(op.operand(index))


def _table(dialect: str, rows: Mapping[str, Callable[[Signature], int]]) -> dict[str, Callable[[Signature], int]]:
    return {f"{dialect}.{name}": formula for names, formula in rows.items() for name in names.split()}


FORMULAS = _table(
    "stablehlo",
    {
        "dot": _matmul,
        "dot_general": _dot_general,
        "convolution": _convolution,
        "reduce": _reduction,
        "reduce_window": _windows("window_dimensions"),
        "scatter": _per_input(1, -1),
        "select_and_scatter": _windows("window_dimensions", 1, operand=1),
        "sort": _sort,
        "all_reduce": lambda op: sum(math.prod(_static(shape)) for shape in op.results),
        "map reduce_scatter": _per_input(1),
        "batch_norm_inference": _per_input(4),
    },
) | _table(
    "tf",
    {
        "MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3": _matmul,
        "Einsum XlaEinsum": _einsum,
        "Conv2D Conv3D": _tf_convolution((1, 2, 0)),
        "Conv2DBackpropInput Conv3DBackpropInputV2": _tf_convolution((0, 2, 3)),
        "Conv2DBackpropFilter Conv3DBackpropFilterV2": _tf_convolution((1, 0, 3)),
        "DepthwiseConv2dNative": _tf_convolution((1, 2, 0), depthwise=True),
        "DepthwiseConv2dNativeBackpropInput": _tf_convolution((0, 2, 3), depthwise=True),
        "DepthwiseConv2dNativeBackpropFilter": _tf_convolution((1, 0, 3), depthwise=True),
        "All Any ArgMax ArgMin BiasAddGrad Max Min Prod Sum": _reduction,
        "Mean Cumsum Cumprod UnsortedSegmentSum SegmentSum": _per_input(1),
        "MaxPool MaxPool3D": _windows("ksize"),
        "AvgPool AvgPool3D": _windows("ksize", 1),
        "MaxPoolGrad": _windows("ksize", 1, operand=2),
        "AvgPoolGrad": _windows("ksize", 1, operand=1),
        "AddN": lambda op: (len(op.operands) - 1) * math.prod(op.result),
        "AssignAddVariableOp AssignSubVariableOp": _per_input(1, 1),
        "L2Loss": _per_input(2),
        "Softmax LogSoftmax": _per_input(5),
        # Subtract, scale twice and add; and in training, three more for the mean and the variance.
        "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3": lambda op: (
            math.prod(op.operand(0)) * (4 if op.attributes.get("is_training") == "false" else 7)
        ),
    },
)
"""For an op with a region on single elements, they give how often that runs."""

PER_REGION_RUN = roles.hlo("all_reduce map reduce reduce_scatter reduce_window scatter")

ATTRIBUTES = (
    *("adj_x", "transpose_a", "equation", "dot_dimension_numbers", "dimension_numbers", "is_training"),
    *("window_dimensions", "window_strides", "lhs_dilation", "rhs_dilation", "padding"),
    *("data_format", "strides", "dilations", "explicit_paddings", "ksize"),
)
"""Those that the formulas read."""

_ELEMENTWISE = {
    "stablehlo": """abs add and atan2 bitcast_convert cbrt ceil clamp compare complex convert cosine
        count_leading_zeros divide erf exponential exponential_minus_one floor imag is_finite log log_plus_one logistic
        maximum minimum multiply negate not or popcnt power real reduce_precision remainder round_nearest_afz
        round_nearest_even rsqrt select shift_left shift_right_arithmetic shift_right_logical sign sine sqrt subtract
        tan tanh uniform_dequantize uniform_quantize xor""",
    "chlo": """acos acosh asin asinh atan atanh bessel_i1e conj cosh digamma erf erf_inv erfc is_inf is_neg_inf
        is_pos_inf lgamma next_after polygamma sinh square tan zeta""",
    "tf": """Abs Acos Acosh Add AddV2 Asin Asinh Atan Atan2 Atanh BiasAdd BiasAddV1 BitwiseAnd BitwiseOr BitwiseXor Cast
        Ceil ClipByValue Complex ComplexAbs Conj Cos Cosh Digamma Div DivNoNan Elu EluGrad Equal Erf Erfc Exp Expm1
        Floor FloorDiv FloorMod Greater GreaterEqual Imag Inv Invert IsFinite IsInf IsNan LeakyRelu LeakyReluGrad
        LeftShift Less LessEqual Lgamma Log Log1p LogicalAnd LogicalNot LogicalOr Maximum Minimum Mod Mul MulNoNan Neg
        NotEqual Pow Real RealDiv Reciprocal ReciprocalGrad Relu Relu6 Relu6Grad ReluGrad RightShift Rint Round Rsqrt
        RsqrtGrad Select SelectV2 Selu SeluGrad Sigmoid SigmoidGrad Sign Sin Sinh Softplus SoftplusGrad Softsign Sqrt
        SqrtGrad Square SquaredDifference Sub Tan Tanh TanhGrad TruncateDiv TruncateMod Xdivy Xlog1py Xlogy""",
}
_FREE = {
    "stablehlo": """after_all all_gather all_to_all broadcast broadcast_in_dim collective_broadcast collective_permute
        concatenate copy create_token dynamic_broadcast_in_dim dynamic_gather dynamic_iota dynamic_pad dynamic_reshape
        dynamic_slice dynamic_update_slice gather get_dimension_size get_tuple_element infeed iota optimization_barrier
        outfeed pad partition_id real_dynamic_slice recv replica_id reshape reverse send set_dimension_size slice
        transpose tuple""",
    "tf": """Assert AssignVariableOp BatchToSpaceND Bitcast BroadcastArgs BroadcastGradientArgs BroadcastTo Concat
        ConcatOffset ConcatV2 Const DepthToSpace EmptyTensorList EnsureShape ExpandDims Fill Gather GatherNd GatherV2
        Identity IdentityN InvertPermutation MirrorPad NoOp OneHot OnesLike Pack Pad PadV2 Placeholder
        PlaceholderWithDefault PreventGradient Range Rank ReadVariableOp Reshape ResourceGather RestoreV2 ReverseV2
        SaveV2 ScalarSummary Shape ShapeN Size Slice Snapshot SpaceToBatchND SpaceToDepth Split SplitV Squeeze
        StackPopV2 StackPushV2 StackV2 StopGradient StridedSlice StridedSliceGrad Tile TPUReplicatedInput
        TPUReplicatedOutput TPUReplicateMetadata Transpose Unpack VarHandleOp VariableShape VariableV2
        VarIsInitializedOp XlaSharding ZerosLike""",
    "affine": "apply load store max min",
    "scf": "while",
    "tf_device": "parallel_execute replicate",
}
_FREE_FAMILIES = (
    *("builtin.", "bufferization.", "cf.", "index.", "memref.", "sdy.", "shape.", "tensor."),
    *("tf_executor.", "tf_saved_model.", "tf.TensorArray", "tf.TensorList", "torch.constant."),
)


def usual_name(name: str) -> str:
    """MHLO's ops cost what StableHLO's do, and those of tfg what tf's do."""
    dialect, _, rest = name.partition(".")
    return {"mhlo": "stablehlo", "tfg": "tf"}.get(dialect, dialect) + "." + rest


@cache
def flops_per_element(name: str) -> float:
    """For each element of the first result: 1, 0 for an op that computes nothing, and otherwise NaN."""
    dialect, _, rest = usual_name(name).partition(".")
    is_inert = Trait.CONSTANT in facts_of(name).traits
    if (
        is_inert
        or rest == "func"
        or rest in _FREE.get(dialect, "").split()
        or usual_name(name).startswith(_FREE_FAMILIES)
    ):
        return 0
    is_elementwise = rest in _ELEMENTWISE.get(dialect, "").split() or name.startswith("chlo.broadcast_")
    return 1 if is_elementwise or dialect in ("arith", "math") else math.nan


def evaluated(name: str, signature: Signature) -> float:
    """NaN too for an op whose operands or attributes don't fit its name."""
    try:
        return float(FORMULAS[usual_name(name)](signature))
    except (UnknownError, LookupError, ValueError, ArithmeticError):
        return math.nan
