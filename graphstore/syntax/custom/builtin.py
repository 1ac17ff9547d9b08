from graphstore.syntax.directives import (
    ATTRIBUTES,
    TYPED_OPERANDS,
    Dictionary,
    Maybe,
    Region,
    ResultTypes,
    SymbolName,
    Syntax,
)

SYNTAXES = [
    Syntax("builtin.module", Maybe(" ", SymbolName("sym_name")), Dictionary("attributes"), " ", Region()),
    Syntax("builtin.unrealized_conversion_cast", TYPED_OPERANDS, " to ", ResultTypes(), ATTRIBUTES),
]
