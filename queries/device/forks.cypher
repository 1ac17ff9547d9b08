// Each op of this name, a replicate or a parallel_execute, that stands in an island; with its attributes.
MATCH (island:Op {name: 'tf_executor.island'}), (o:Op)
WHERE o.parent = island.id AND o.name = $fork
OPTIONAL MATCH (o)-[:HAS_ATTR]->(ids:Attr {name: '_parallel_execution_ids'})
WHERE ids.value STARTS WITH '"'
OPTIONAL MATCH (o)-[:HAS_ATTR]->(n:Attr {name: 'n'})
OPTIONAL MATCH (o)-[:HAS_ATTR]->(devices:Attr {name: 'devices'})
RETURN o.id AS op, island.id AS island, island.parent AS `graph`, ids.value AS parallel_ids, n.int AS replicas,
  devices.value AS devices
