// The largest arguments of functions, which in JAX are the weights and the optimiser's state.
// param: top = 20
MATCH (f:Op {name: 'func.func'})-[:HAS_REGION]->(:Region)-[:HAS_BLOCK]->(:Block {index: 0})-[:HAS_ARG]->(v:Value)
WHERE v.bytes > 0
RETURN f.program AS program, f.func AS func, f.line AS line, v.index AS argument, v.type AS type, v.bytes AS bytes
ORDER BY bytes DESC, program, line, argument LIMIT $top
