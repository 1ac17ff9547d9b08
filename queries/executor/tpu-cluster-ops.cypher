// The ops marked for a TPU or as replicated, with the name of their TPU cluster if they have one.
MATCH (o:Op)
OPTIONAL MATCH (o)-[:HAS_ATTR]->(status:Attr {name: '_tpu_compilation_status'})
WHERE status.value STARTS WITH '"'
OPTIONAL MATCH (o)-[:HAS_ATTR]->(tpu:Attr {name: '_xla_compile_device_type', text: 'TPU'})
OPTIONAL MATCH (o)-[:HAS_ATTR]->(info:Attr {name: '_replication_info'})
WHERE info.value STARTS WITH '"'
WITH o.id AS op, status.text AS by_status, tpu.id IS NOT NULL AS on_tpu, info.text AS by_info
WHERE by_status IS NOT NULL OR on_tpu OR by_info IS NOT NULL
RETURN op, by_info IS NOT NULL AS replicated,
  CASE WHEN by_status IS NOT NULL THEN by_status WHEN on_tpu THEN coalesce(by_info, '__no_replication_cluster') END AS cluster
