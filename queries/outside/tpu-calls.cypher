// Each call of a replicated cluster's function.
MATCH (o:Op {name: 'tf_device.cluster_func'})-[:HAS_ATTR]->(info:Attr {name: '_replication_info'})
WHERE info.value STARTS WITH '"'
RETURN o.id AS op
