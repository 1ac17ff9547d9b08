// The largest results of known size.
// param: top = 20
MATCH (o:Op)-[:DEFINES]->(v:Value)
WHERE v.bytes > 0 AND o.dialect <> 'tf_executor'
RETURN o.program AS program, o.scope AS scope, o.line AS line, o.name AS op, v.type AS type, v.bytes AS bytes, o.id AS id
ORDER BY bytes DESC, o.pre, v.index LIMIT $top
