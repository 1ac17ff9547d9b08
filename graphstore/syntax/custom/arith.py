from graphstore.syntax import canonical
from graphstore.syntax.directives import (
    ATTRIBUTES,
    CONSTANT,
    OPERAND,
    SHARED_TYPE,
    Defaulted,
    Directive,
    Fixed,
    Keyword,
    Maybe,
    OneType,
    OperandAndResultTypes,
    Operands,
    OperandTypes,
    ResultTypes,
    Sequence,
    Stripped,
    TypeList,
    first_operand,
    syntaxes_of,
)
from graphstore.syntax.form import Form

_INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
_FLOAT_PREDICATES = (
    "false",
    "oeq",
    "ogt",
    "oge",
    "olt",
    "ole",
    "one",
    "ord",
    "ueq",
    "ugt",
    "uge",
    "ult",
    "ule",
    "une",
    "uno",
    "true",
)
_ROUNDING_MODES = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")


def _flags(keyword: str, name: str) -> Directive:
    return Defaulted(
        f" {keyword}", Stripped(name, f"#arith.{keyword}..."), name=name, default=f"#arith.{keyword}<none>"
    )


def _comparison_types(type: str, op: Form) -> OperandAndResultTypes:
    return [type, type], [canonical.with_element_type(type, "i1")]


def _comparison(predicates: tuple[str, ...], *flags: Directive) -> Sequence:
    predicate = Keyword("predicate", predicates, "{index} : i64")
    return Sequence(" ", predicate, ",", _TWO, *flags, ATTRIBUTES, " : ", OneType(first_operand, _comparison_types))


def _select_types(op: Form) -> list[str]:
    return [op.operand_types[0], *op.result_types] if op.operand_types[0] != "i1" else op.result_types


_ONE, _TWO = Sequence(" ", OPERAND), Sequence(" ", Operands(2))
_FAST_MATH, _OVERFLOW = _flags("fastmath", "fastmath"), _flags("overflow", "overflowFlags")
_OPTIONAL_FAST_MATH = Maybe(" fastmath", Stripped("fastmath", "#arith.fastmath..."))
_ROUNDING = Maybe(" ", Keyword("roundingmode", _ROUNDING_MODES, "{index} : i32"))
_CAST = Sequence(ATTRIBUTES, " : ", OperandTypes(), " to ", ResultTypes())

SYNTAXES = syntaxes_of(
    "arith",
    {
        "constant": [CONSTANT],
        "andi ori xori ceildivsi ceildivui floordivsi maxsi maxui minsi minui remsi remui": [_TWO, SHARED_TYPE],
        "addi subi muli shli": [_TWO, _OVERFLOW, SHARED_TYPE],
        "divsi divui shrsi shrui": [_TWO, Maybe(" exact", Fixed("isExact")), SHARED_TYPE],
        "addf subf mulf divf": [_TWO, _ROUNDING, _FAST_MATH, SHARED_TYPE],
        "maximumf maxnumf minimumf minnumf remf": [_TWO, _FAST_MATH, SHARED_TYPE],
        "negf flush_denormals": [_ONE, _FAST_MATH, SHARED_TYPE],
        "addui_extended subui_extended": [
            _TWO,
            ATTRIBUTES,
            " : ",
            TypeList(lambda op: op.result_types, lambda types, op: ([types[0]] * 2, types)),
        ],
        "mulsi_extended mului_extended": [
            _TWO,
            ATTRIBUTES,
            " : ",
            OneType(first_operand, lambda type, op: ([type] * 2, [type] * 2)),
        ],
        "bitcast extsi fptosi fptoui index_cast sitofp": [_ONE, _CAST],
        "extui index_castui uitofp": [_ONE, Maybe(" nneg", Fixed("nonNeg")), _CAST],
        "trunci": [_ONE, _OVERFLOW, _CAST],
        "extf": [_ONE, _OPTIONAL_FAST_MATH, _CAST],
        "truncf convertf": [_ONE, _ROUNDING, _OPTIONAL_FAST_MATH, _CAST],
        "scaling_extf": [_TWO, _OPTIONAL_FAST_MATH, _CAST],
        "scaling_truncf": [_TWO, _ROUNDING, _OPTIONAL_FAST_MATH, _CAST],
        "cmpi": [_comparison(_INTEGER_PREDICATES)],
        "cmpf": [_comparison(_FLOAT_PREDICATES, _FAST_MATH)],
        "select": [
            " ",
            Operands(3),
            ATTRIBUTES,
            " : ",
            TypeList(_select_types, lambda types, op: ([*(types[:-1] or ["i1"]), types[-1], types[-1]], types[-1:])),
        ],
    },
)
