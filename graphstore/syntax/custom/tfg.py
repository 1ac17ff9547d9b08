"""TensorFlow's graph dialect, which is read in its own syntax and printed in generic form.

In a graph or a function, any word is the name of a node:

    %Add, %ctl = Add(%x, %y) [%after] device("/CPU:0") name("sum") {T = f32} : (type, type) -> (type)
"""

from collections.abc import Mapping
from functools import cache

import polars as pl

from graphstore.ir.arrays import NONE, ints, one_of, where
from graphstore.ir.tables import TEXT, Tables
from graphstore.syntax import canonical
from graphstore.syntax.custom import syntaxes
from graphstore.syntax.custom.func import VISIBILITY
from graphstore.syntax.directives import AnyAttribute, Dictionary, Directive, Region, SymbolName, Syntax
from graphstore.syntax.form import Argument, Form
from graphstore.syntax.parser import Parser

TFG_CONTROL = "!tf_type.control"
HOLDERS = ("tfg.graph", "tfg.func")
OPENERS = (*HOLDERS, *map(canonical.quote, HOLDERS))
"""How their statements start."""


def _read_only(name: str, *parts: Directive | str) -> Syntax:
    return Syntax(name, *parts, printed_if=lambda op: False)


def _attributes(parser: Parser) -> str:
    return canonical.dictionary(parser.dictionary()) if parser.at_dictionary() else "{}"


class Node(Directive):
    """Its types leave out those of its control operands, and the control that is its last result."""

    def parse(self, parser: Parser, op: Form) -> None:
        def control() -> str:
            op.operands.append(parser.operand())
            return _attributes(parser) if returns else ""

        returns = op.name == "tfg.return"
        op.operands = parser.enclosed("(", parser.operand) if parser.peek("(") else []
        annotations = parser.enclosed("[", control) if parser.peek("[") else []
        for keyword in ("device", "assigned_device", "name"):
            if parser.peek_all((keyword, "(")):
                parser.expect(keyword)
                parser.expect("(")
                op.attributes[f"_mlir_{keyword}"] = parser.string()
                parser.expect(")")
        parser.optional_dictionary(op)
        if parser.accept(":"):
            op.operand_types, op.result_types = parser.signature() if parser.peek("(") else (parser.types(), [])
        op.operand_types += [TFG_CONTROL] * (len(op.operands) - len(op.operand_types))
        if returns:
            op.attributes["control_ret_attrs"] = canonical.array(annotations)
        else:
            op.result_types.append(TFG_CONTROL)


class Signature(Directive):
    """`@name(%x: type {attributes}, ...) -> (type {attributes}, ...)`. A control follows each argument."""

    def parse(self, parser: Parser, op: Form) -> None:
        def parameter() -> list[str]:
            name = parser.value_name()
            parser.expect(":")
            parser.declared += [Argument(name, parser.type()), Argument("", TFG_CONTROL)]
            return [_attributes(parser), "{}"]

        if parser.accept("generic"):
            op.attributes["generic"] = canonical.UNIT
        SymbolName("sym_name").parse(parser, op)
        annotations = [text for both in parser.enclosed("(", parameter) for text in both]
        results = parser.enclosed("(", lambda: (parser.type(), _attributes(parser))) if parser.accept("->") else []
        inputs = [argument.type for argument in parser.declared]
        op.attributes["function_type"] = canonical.function_type(inputs, [type for type, _ in results])
        op.attributes["arg_attrs"] = canonical.array(annotations)
        op.attributes["res_attrs"] = canonical.array(text for _, text in results)


SYNTAXES = [
    _read_only("tfg.graph", AnyAttribute("version"), Dictionary("attributes"), Region()),
    _read_only("tfg.func", VISIBILITY, Signature(), Dictionary("attributes"), Region()),
]


class _InGraphs(dict[str, Syntax]):
    def __missing__(self, word: str) -> Syntax:
        name = word if "." in word else f"tfg.{word}"
        return _read_only(name, Node()) if name.startswith("tfg.") and name not in self else syntaxes()[name]


@cache
def syntaxes_in_graphs() -> Mapping[str, Syntax]:
    """By the word that starts a statement in one of the HOLDERS."""
    return _InGraphs({syntax.name: syntax for syntax in SYNTAXES})


def with_controls_named(tables: Tables) -> Tables:
    """The control of a function's argument `%x` is `%x.ctl`, although the text never defines that."""
    if not tables.named("tfg.func").any():
        return tables
    values = tables.values
    nameless = one_of(values["type"], TFG_CONTROL) & values["name"].is_null().to_numpy()
    controls = where(nameless & (ints(values, "block") != NONE))
    names = values["name"].cast(pl.String)
    # A number takes no suffix.
    suffixed = names.gather(controls - 1).str.extract(r"^(%\D.*)") + ".ctl"
    return tables.replace(values=values.with_columns(names.scatter(controls, suffixed).cast(TEXT)))
