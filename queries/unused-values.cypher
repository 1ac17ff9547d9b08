// Results that nothing uses. For an island's result, the op is the one inside that makes it.
MATCH (o:Op)-[:DEFINES]->(v:Value)
WHERE v.type <> '!tf_executor.control' AND NOT EXISTS { MATCH (v)<-[:USES]-(:Op) }
WITH o.id AS owner, v.index AS place, v.name AS value, v.type AS type
OPTIONAL MATCH (y:Op {name: 'tf_executor.yield'})-[u:USES]->(inner:Value)
WHERE y.parent = owner AND u.index = place AND inner.op <> -1
WITH coalesce(inner.op, owner) AS maker, place, value, type
MATCH (o:Op) WHERE o.id = maker
RETURN o.program AS program, o.func AS func, o.line AS line, o.name AS op, value, type, o.id AS id
ORDER BY program, line, place
