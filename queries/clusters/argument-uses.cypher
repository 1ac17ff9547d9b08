// Each use of a function's argument that is a resource.
MATCH (f:Op {name: 'func.func'})-[:HAS_REGION]->(:Region)-[:HAS_BLOCK]->(:Block {index: 0})-[:HAS_ARG]->(handle:Value),
  (o:Op)-[:USES]->(handle)
WHERE handle.dtype STARTS WITH '!tf_type.resource'
RETURN o.id AS op, handle.id AS value
