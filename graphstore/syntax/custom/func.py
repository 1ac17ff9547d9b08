from graphstore.syntax import canonical
from graphstore.syntax.custom._parameters import Parameter, readers
from graphstore.syntax.directives import (
    ATTRIBUTES,
    CALL_OPERANDS,
    OPERAND,
    SIGNATURE,
    TYPED_OPERANDS,
    Dictionary,
    Directive,
    Keyword,
    Maybe,
    OneType,
    OperandAndResultTypes,
    OptionalRegion,
    Reference,
    ResultTypes,
    SymbolName,
    Syntax,
)
from graphstore.syntax.form import Argument, Form
from graphstore.syntax.parser import Parser
from graphstore.syntax.writer import Writer

VISIBILITY = Maybe(" ", Keyword("sym_visibility", ("public", "private", "nested")))


class Signature(Directive):
    """`(%name: type {attributes}, ...) -> (type {attributes}, ...)`; without a body, no names."""

    def parse(self, parser: Parser, op: Form) -> None:
        # Real signatures have thousands of parameters.
        attributes, parser.declared = parser.once(lambda: self._read(parser))
        op.attributes |= attributes

    def _read(self, parser: Parser) -> tuple[dict[str, str], list[Argument]]:
        parser.expect("(")
        named = parser.peek("%")
        inputs = [] if parser.peek(")") else parser.separated(*readers(parser, inputs=True, named=named))
        parser.expect(")")
        results = []
        if parser.accept("->"):
            listed = parser.peek("(")
            results = parser.enclosed("(", *readers(parser)) if listed else [Parameter(parser.type())]
        found = {"function_type": canonical.function_type([p.type for p in inputs], [p.type for p in results])}
        for name, parameters in (("arg_attrs", inputs), ("res_attrs", results)):
            if any(parameter.attributes != "{}" for parameter in parameters):
                found[name] = canonical.array(parameter.attributes for parameter in parameters)
        return found, [Argument(p.name, p.type, p.location) for p in inputs if named]

    def print(self, writer: Writer, op: Form) -> None:
        def annotations(name: str, count: int) -> list[str]:
            listed = canonical.elements(writer.attributes.pop(name, "[]")) or ["{}"] * count
            spelled = {text: " " + writer.respelled(text) for text in set(listed) - {"{}"}}
            return [spelled.get(text, "") for text in listed]

        def annotated(types: list[str], name: str) -> list[str]:
            return [writer.type(t) + a for t, a in zip(types, annotations(name, len(types)), strict=True)]

        inputs, results = canonical.signature(writer.attributes.pop("function_type"))
        if op.regions[0].contents.blocks:
            writer.declared = op.regions[0].arguments
            parameters = list(map(writer.argument, writer.declared, annotations("arg_attrs", len(inputs))))
        else:
            parameters = annotated(inputs, "arg_attrs")
        writer.write("(", ", ".join(parameters), ")")
        if "res_attrs" in writer.attributes:
            writer.write(" -> (", ", ".join(annotated(results, "res_attrs")), ")")
        elif results:
            writer.write(" -> ", canonical.result_list([*map(writer.type, results)]))


def function(name: str) -> Syntax:
    return Syntax(
        name, VISIBILITY, " ", SymbolName("sym_name"), Signature(), Dictionary("attributes"), OptionalRegion()
    )


def _indirect_call_types(callee: str, op: Form) -> OperandAndResultTypes:
    inputs, results = canonical.signature(callee) if callee.startswith("(") else ([], [])
    return [callee, *inputs], results


SYNTAXES = [
    function("func.func"),
    Syntax("func.return", ATTRIBUTES, TYPED_OPERANDS),
    Syntax("func.call", " ", Reference("callee"), CALL_OPERANDS, SIGNATURE),
    Syntax(
        "func.call_indirect",
        *(" ", OPERAND, CALL_OPERANDS, ATTRIBUTES, " : "),
        OneType(lambda op: op.operand_types[0], _indirect_call_types),
    ),
    Syntax("func.constant", ATTRIBUTES, " ", Reference("value"), " : ", ResultTypes()),
]
