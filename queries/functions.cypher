// Each function, with how many ops it holds and how many ops refer to it, largest first.
MATCH (f:Op {name: 'func.func'})
RETURN f.program AS program, f.func AS func, f.line AS line, f.last - f.pre AS ops,
       COUNT { MATCH (:Op)-[:REFERS_TO]->(f) } AS callers, f.id AS id
ORDER BY ops DESC, program, line
