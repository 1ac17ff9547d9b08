// Arguments that their function never uses.
MATCH (f:Op {name: 'func.func'})-[:HAS_REGION]->(:Region)-[:HAS_BLOCK]->(:Block {index: 0})-[:HAS_ARG]->(v:Value)
WHERE NOT EXISTS { MATCH (v)<-[:USES]-(:Op) }
RETURN f.program AS program, f.func AS func, f.line AS line, v.index AS argument, v.name AS value, v.type AS type
ORDER BY program, line, argument
