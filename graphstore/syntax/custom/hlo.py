"""StableHLO, and MHLO, which writes most of the same ops in the same way."""

from graphstore.syntax import canonical
from graphstore.syntax.custom._hlo_attributes import (
    ConvolutionDimensions,
    DotDimensions,
    FloatFormat,
    Precisions,
    SliceRanges,
    Window,
    enum,
)
from graphstore.syntax.custom._hlo_regions import LoopRegions, Reduction
from graphstore.syntax.custom.chlo import Scan, top_k
from graphstore.syntax.directives import (
    ATTRIBUTES,
    CALL_OPERANDS,
    CONSTANT,
    OPERAND,
    SIGNATURE,
    AnyAttribute,
    ArgumentTypes,
    Bindings,
    Dictionary,
    Directive,
    ImpliedTypes,
    Integers,
    LeadingOperands,
    Maybe,
    Number,
    OneType,
    OperandAndResultTypes,
    Operands,
    OperandTypes,
    Regions,
    ResultTypes,
    Sequence,
    String,
    Stripped,
    SymbolName,
    Syntax,
    TypeList,
    all_alike,
    first_result,
    syntaxes_of,
)
from graphstore.syntax.form import Form
from graphstore.syntax.holes import opened
from graphstore.syntax.parser import Parser
from graphstore.syntax.writer import Writer


class Constant(Directive):
    """A value, or the generic form's parts where the result has another type, as a quantised one does."""

    def parse(self, parser: Parser, op: Form) -> None:
        if parser.peek("("):
            parser.generic_parts(op)
        else:
            CONSTANT.parse(parser, op)

    def print(self, writer: Writer, op: Form) -> None:
        if opened(op.properties["value"]).endswith(f" : {op.result_types[0]}"):
            CONSTANT.print(writer, op)
        else:
            writer.generic_parts(op)


class BarrierOperands(Directive):
    """Operands and their types, or `()`."""

    _SOME = Sequence(" ", Operands(), " : ", OperandTypes())

    def parse(self, parser: Parser, op: Form) -> None:
        if parser.accept("("):
            parser.expect(")")
        else:
            self._SOME.parse(parser, op)

    def print(self, writer: Writer, op: Form) -> None:
        if op.operands:
            self._SOME.print(writer, op)
        else:
            writer.write("()")


def _complex_types(type: str, op: Form) -> OperandAndResultTypes:
    part = canonical.element_type(type)
    real = canonical.with_element_type(type, part[len("complex<") : -1])
    return [real, real] if part.startswith("complex<") else [], [type]


def _tuple_types(type: str, op: Form) -> OperandAndResultTypes:
    return canonical.elements(type.removeprefix("tuple")) if type.startswith("tuple<") else [], [type]


def _select_types(types: list[str], op: Form) -> OperandAndResultTypes:
    return [*types, types[-1]], types[-1:]


_ONE, _TWO, _ALL = Sequence(" ", OPERAND), Sequence(" ", Operands(2)), Sequence(" ", Maybe(Operands()))
_SAME = Sequence(ATTRIBUTES, " : ", OneType(first_result, all_alike, or_function=True))
_RESULTS_LIKE_OPERANDS = ImpliedTypes(lambda op: (op.operand_types, op.operand_types))
_UNARY = (
    "abs cbrt ceil convert cosine count_leading_zeros exponential exponential_minus_one floor imag log log_plus_one "
    "logistic negate not popcnt real round_nearest_afz round_nearest_even rsqrt sign sine sqrt tan tanh "
    "uniform_dequantize uniform_quantize"
)
_BINARY = (
    "add and atan2 divide maximum minimum multiply or power remainder shift_left shift_right_arithmetic "
    "shift_right_logical subtract xor"
)
_FUNCTIONAL = "bitcast_convert dynamic_pad dynamic_reshape dynamic_update_slice is_finite real_dynamic_slice reshape"


def _shared(dialect: str) -> list[Syntax]:
    direction = enum(dialect, "comparison_direction", "comparison_direction", "EQ NE GE GT LE LT")
    compared_as = enum(dialect, "compare_type", "comparison_type", "NOTYPE FLOAT TOTALORDER SIGNED UNSIGNED")
    described = syntaxes_of(
        dialect,
        {
            _UNARY: [_ONE, _SAME],
            _BINARY: [_TWO, _SAME],
            _FUNCTIONAL: [_ALL, SIGNATURE],
            "after_all clamp": [_ALL, _SAME],
            "create_token partition_id replica_id": [ATTRIBUTES, " : ", ResultTypes()],
            "compare": [" ", direction, ",", _TWO, Maybe(", ", compared_as), SIGNATURE],
            "complex": [_TWO, ATTRIBUTES, " : ", OneType(first_result, _complex_types, or_function=True)],
            "composite": [" ", String("name"), _ALL, Maybe(" (", Regions(), ")"), SIGNATURE],
            "constant": [Constant()],
            "convolution": [
                *(CALL_OPERANDS, " dim_numbers = ", ConvolutionDimensions("dimension_numbers", dialect)),
                *(", window = ", Window(dialect), SIGNATURE),
            ],
            "custom_call": [" ", SymbolName("call_target_name"), CALL_OPERANDS, SIGNATURE],
            "get_tuple_element": [_ONE, "[", Number("index", "i32"), "]", SIGNATURE],
            "optimization_barrier": [ATTRIBUTES, BarrierOperands(), _RESULTS_LIKE_OPERANDS],
            "reduce_precision": [_ONE, ", format = ", FloatFormat(), _SAME],
            "return": [_ALL, ATTRIBUTES, Maybe(" : ", OperandTypes())],
            "select": [
                _ALL,
                ATTRIBUTES,
                " : ",
                TypeList(lambda op: op.operand_types[:2], _select_types, or_function=True),
            ],
            "tuple": [_ALL, ATTRIBUTES, " : ", OneType(first_result, _tuple_types)],
            "while": [
                *(Bindings(), Maybe(" : ", OperandTypes()), _RESULTS_LIKE_OPERANDS),
                *(ArgumentTypes(lambda op: op.operand_types), Dictionary("attributes"), LoopRegions()),
            ],
        },
    )
    return [*described, Syntax(f"{dialect}.reduce", Reduction(dialect), folds=True)]


_PRECISION = Maybe(", precision = ", Precisions("precision_config"))
_STABLEHLO = syntaxes_of(
    "stablehlo",
    {
        "broadcast": [_ONE, ", sizes = ", Integers("broadcast_sizes"), SIGNATURE],
        "broadcast_in_dim": [_ONE, ", dims = ", Integers("broadcast_dimensions"), SIGNATURE],
        "cholesky": [_ONE, Maybe(", lower = ", AnyAttribute("lower")), _SAME],
        "concatenate": [" ", LeadingOperands(), " dim = ", Number("dimension"), SIGNATURE],
        "dot": [_TWO, _PRECISION, SIGNATURE],
        "dot_general": [
            *(_TWO, ", ", DotDimensions("dot_dimension_numbers"), _PRECISION),
            *(Maybe(", algorithm = ", Stripped("algorithm", "#stablehlo.dot_algorithm...")), SIGNATURE),
        ],
        "dynamic_broadcast_in_dim": [_TWO, ", dims = ", Integers("broadcast_dimensions"), SIGNATURE],
        "dynamic_iota": [_ONE, ", dim = ", Number("iota_dimension"), SIGNATURE],
        "dynamic_slice": [" ", LeadingOperands(), " sizes = ", Integers("slice_sizes"), SIGNATURE],
        "einsum unary_einsum": [" ", LeadingOperands(), " config = ", String("einsum_config"), SIGNATURE],
        "fft": [
            *(_ONE, ", type = ", enum("stablehlo", "fft_type", "fft_type", "FFT IFFT RFFT IRFFT")),
            *(", length = ", Integers("fft_length"), SIGNATURE),
        ],
        "get_dimension_size": [_ONE, ", dim = ", Number("dimension"), SIGNATURE],
        "iota": [" dim = ", Number("iota_dimension"), ATTRIBUTES, " : ", ResultTypes()],
        "pad": [
            *(_TWO, ", low = ", Integers("edge_padding_low"), ", high = ", Integers("edge_padding_high")),
            *(", interior = ", Integers("interior_padding"), SIGNATURE),
        ],
        "reverse": [_ONE, ", dims = ", Integers("dimensions"), _SAME],
        "rng": [
            *(" ", Operands(3), ", distribution = "),
            *(enum("stablehlo", "rng_distribution", "rng_distribution", "UNIFORM NORMAL"), SIGNATURE),
        ],
        "rng_bit_generator": [
            *(_ONE, ", algorithm = "),
            *(enum("stablehlo", "rng_algorithm", "rng_algorithm", "DEFAULT THREE_FRY PHILOX"), SIGNATURE),
        ],
        "set_dimension_size": [_TWO, ", dim = ", Number("dimension"), SIGNATURE],
        "slice": [_ONE, " ", SliceRanges(), SIGNATURE],
        "transpose": [_ONE, ", dims = ", Integers("permutation"), SIGNATURE],
    },
)
_MHLO = syntaxes_of(
    "mhlo",
    {
        "acos acosh asin asinh atanh copy cosh erf sinh": [_ONE, _SAME],
        "mulhi": [_TWO, _SAME],
        "add_dependency bitcast": [_ALL, SIGNATURE],
        "minimum_broadcast_shapes": [_ALL, ATTRIBUTES, " : ", OperandTypes(), " -> ", ResultTypes()],
        "scan": [Scan()],
        "topk": [top_k("largest", "is_stable")],
        "trace": [_ONE, ", ", String("tag"), ATTRIBUTES, " : ", OperandTypes()],
    },
)
_RNG_STATE = Syntax(
    "mhlo.xla.rng_get_and_update_state",
    *(ATTRIBUTES, ImpliedTypes(lambda op: ([], ["tensor<2xui64>"]))),
    printed_if=lambda op: op.result_types == ["tensor<2xui64>"],
)

SYNTAXES = [*_shared("stablehlo"), *_STABLEHLO, *_shared("mhlo"), *_MHLO, _RNG_STATE]
