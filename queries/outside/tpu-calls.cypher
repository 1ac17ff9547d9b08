// Each call of a replicated cluster's function, with that function.
MATCH (o:Op {name: 'tf_device.cluster_func'})-[:HAS_ATTR]->(info:Attr {name: '_replication_info'}),
  (o)-[:HAS_ATTR]->(callee:Attr {name: 'func'}),
  (o)-[:REFERS_TO]->(f:Op {name: 'func.func'})-[:HAS_ATTR]->(symbol:Attr {name: 'sym_name'})
WHERE info.value STARTS WITH '"' AND callee.text = symbol.text
RETURN o.id AS op, f.id AS function
