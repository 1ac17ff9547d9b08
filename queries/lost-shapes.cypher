// Where shapes stop being known: ops with a dynamic result, all of whose operands are static.
MATCH (o:Op)-[:DEFINES]->(v:Value)
WHERE v.dtype <> '' AND (v.rank = -1 OR list_contains(v.shape, -1)) AND o.dialect <> 'tf_executor'
  AND NOT EXISTS { MATCH (o)-[:USES]->(x:Value) WHERE x.dtype <> '' AND (x.rank = -1 OR list_contains(x.shape, -1)) }
RETURN o.program AS program, o.scope AS scope, o.line AS line, o.name AS op, v.type AS type, o.id AS id
ORDER BY program, line, v.index
