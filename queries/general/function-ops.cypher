// The ops of every symbol, such as a function, and the symbols themselves.
MATCH (o:Op)
WHERE o.func <> ''
RETURN o.id AS op, o.block AS block, o.dialect AS dialect
