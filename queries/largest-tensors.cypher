// The largest results of known size.
// param: top = 20
MATCH (o:Op)-[:DEFINES]->(v:Value)
WHERE v.bytes > 0 AND o.dialect <> 'tf_executor'
WITH o.id AS maker, v.id AS result, v.bytes AS bytes, o.pre AS pre ORDER BY bytes DESC, pre, result LIMIT $top
MATCH (o:Op)-[:DEFINES]->(v:Value) WHERE v.id = result
RETURN o.program AS program, o.scope AS scope, o.line AS line, o.name AS op, v.type AS type, bytes, o.id AS id
ORDER BY bytes DESC, pre, result
