// Private functions that nothing outside them refers to.
MATCH (f:Op {name: 'func.func'})-[:HAS_ATTR]->(:Attr {name: 'sym_visibility', text: 'private'})
WHERE NOT EXISTS { MATCH (user:Op)-[:REFERS_TO]->(f) WHERE user.pre < f.pre OR user.pre > f.last }
RETURN f.program AS program, f.func AS func, f.line AS line, f.last - f.pre AS ops, f.id AS id
ORDER BY program, line
