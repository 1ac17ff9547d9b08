// The attributes by which an op joins a TPU cluster: what each marks, and its text.
MATCH (o:Op)-[:HAS_ATTR]->(a:Attr {name: '_tpu_compilation_status'})
WHERE a.value STARTS WITH '"'
RETURN o.id AS op, 'status' AS mark, a.text AS text
UNION ALL
MATCH (o:Op)-[:HAS_ATTR]->(a:Attr {name: '_xla_compile_device_type', text: 'TPU'})
RETURN o.id AS op, 'tpu' AS mark, a.text AS text
UNION ALL
MATCH (o:Op)-[:HAS_ATTR]->(a:Attr {name: '_replication_info'})
WHERE a.value STARTS WITH '"'
RETURN o.id AS op, 'replication' AS mark, a.text AS text
