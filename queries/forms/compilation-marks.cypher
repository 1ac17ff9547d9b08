// The ops that are marked for replication or for XLA compilation, once for each mark.
MATCH (o:Op)-[:HAS_ATTR]->(:Attr {name: '_replication_info'})
RETURN o.id AS op
UNION ALL
MATCH (o:Op)-[:HAS_ATTR]->(:Attr {name: '_xla_compile_device_type'})
RETURN o.id AS op
