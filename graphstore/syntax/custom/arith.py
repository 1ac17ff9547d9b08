from graphstore.syntax import canonical
from graphstore.syntax.directives import ATTRIBUTES, AnyAttribute, Syntax
from graphstore.syntax.form import Form
from graphstore.syntax.parser import Parser


class ConstantValue(AnyAttribute):
    """A typed attribute, whose type is also the result's."""

    def parse(self, parser: Parser, op: Form) -> None:
        start = parser.position
        super().parse(parser, op)
        type = canonical.attribute_type(op.attributes[self.name])
        op.result_types = [type or parser.fail("expected a value with a type, such as '1 : i32'", start)]


SYNTAXES = [Syntax("arith.constant", ATTRIBUTES, " ", ConstantValue("value"))]
