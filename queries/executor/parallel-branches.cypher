// The first ops of blocks that come from a branch of a replicate or a parallel_execute, with what holds each.
MATCH (o:Op)-[:HAS_ATTR]->(ids:Attr {name: '_parallel_execution_ids'})
WHERE o.position = 0 AND ids.value STARTS WITH '"'
RETURN o.id AS op, o.parent AS holder, ids.text AS ids
