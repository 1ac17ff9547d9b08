// Each op that refers to a symbol, with the op that defines it.
MATCH (o:Op)-[:REFERS_TO]->(symbol:Op)
RETURN o.id AS op, symbol.id AS symbol
