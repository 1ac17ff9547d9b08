// The calls of islands that TF1's TPU bridge has outlined, with their functions.
MATCH (c:Op {name: 'tf.PartitionedCall'})-[:HAS_ATTR]->(f:Attr {name: 'f'})
WHERE f.value STARTS WITH '@_tpu_v1_compat_outlined'
OPTIONAL MATCH (c)-[:REFERS_TO]->(callee:Op {name: 'func.func'})
RETURN c.id AS op, callee.id AS function
