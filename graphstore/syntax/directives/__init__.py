"""The parts that a custom syntax is described with. Each both parses and prints its part.

Printing needn't guard against ops that the syntax can't express. The printer reads its own text back,
and falls back on the generic form if that differs or a directive raises LookupError or ValueError. Only a
syntax that implies a tensor's sizes must say so, in `printed_if`.
"""

from graphstore.syntax.directives.attributes import (
    ATTRIBUTES,
    SEGMENTS,
    AnyAttribute,
    Attribute,
    ConstantValue,
    Defaulted,
    Dictionary,
    Fixed,
    Integers,
    Keyword,
    Number,
    Reference,
    String,
    Stripped,
    SymbolName,
)
from graphstore.syntax.directives.base import Directive, Maybe, Sequence, Syntax, Text, syntaxes_of
from graphstore.syntax.directives.operands import CALL_OPERANDS, OPERAND, LeadingOperands, Operands
from graphstore.syntax.directives.regions import ArgumentTypes, Bindings, OptionalRegion, Region, Regions, yielded_types
from graphstore.syntax.directives.types import (
    ArrowTypes,
    FunctionType,
    ImpliedTypes,
    OneType,
    OperandAndResultTypes,
    OperandTypes,
    ResultTypes,
    TypeList,
    all_alike,
    first_operand,
    first_result,
)

__all__ = [
    "ATTRIBUTES",
    "CALL_OPERANDS",
    "CONSTANT",
    "OPERAND",
    "SEGMENTS",
    "SHARED_TYPE",
    "SIGNATURE",
    "TYPED_OPERANDS",
    "AnyAttribute",
    "ArgumentTypes",
    "ArrowTypes",
    "Attribute",
    "Bindings",
    "ConstantValue",
    "Defaulted",
    "Dictionary",
    "Directive",
    "Fixed",
    "FunctionType",
    "ImpliedTypes",
    "Integers",
    "Keyword",
    "LeadingOperands",
    "Maybe",
    "Number",
    "OneType",
    "OperandAndResultTypes",
    "OperandTypes",
    "Operands",
    "OptionalRegion",
    "Reference",
    "Region",
    "Regions",
    "ResultTypes",
    "Sequence",
    "String",
    "Stripped",
    "SymbolName",
    "Syntax",
    "Text",
    "TypeList",
    "all_alike",
    "first_operand",
    "first_result",
    "syntaxes_of",
    "yielded_types",
]

TYPED_OPERANDS = Maybe(" ", Operands(), " : ", OperandTypes())
SIGNATURE = Sequence(ATTRIBUTES, " : ", FunctionType())
SHARED_TYPE = Sequence(ATTRIBUTES, " : ", OneType(first_result, all_alike))
CONSTANT = Sequence(ATTRIBUTES, " ", ConstantValue("value"))
