// The calls that name a function of their own module, with that function.
MATCH (c:Op)-[:REFERS_TO]->(f:Op {name: 'func.func'})-[:HAS_ATTR]->(symbol:Attr {name: 'sym_name'}),
  (c)-[:HAS_ATTR]->(callee:Attr)
WHERE c.name IN $calls AND callee.name IN ['callee', 'f', 'func'] AND callee.text = symbol.text
RETURN c.id AS op, f.id AS function
