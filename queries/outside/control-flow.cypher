// Each branch and loop with regions, with the attributes that its twin on the host shares.
MATCH (o:Op)
WHERE o.name IN ['tf.IfRegion', 'tf.WhileRegion']
OPTIONAL MATCH (o)-[:HAS_ATTR]->(yes:Attr {name: '_then_func_name'})
OPTIONAL MATCH (o)-[:HAS_ATTR]->(no:Attr {name: '_else_func_name'})
OPTIONAL MATCH (o)-[:HAS_ATTR]->(iterations:Attr {name: 'parallel_iterations'})
RETURN o.id AS op, o.name AS name, yes.value AS _then_func_name, no.value AS _else_func_name,
  iterations.value AS parallel_iterations
