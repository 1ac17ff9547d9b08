// Each op marked for replication or for XLA compilation, with the text of those two attributes.
MATCH (o:Op)-[:HAS_ATTR]->(mark:Attr {name: '_replication_info'})
RETURN o.id AS op, mark.name AS name, mark.value AS value
UNION ALL
MATCH (o:Op)-[:HAS_ATTR]->(mark:Attr {name: '_xla_compile_device_type'})
RETURN o.id AS op, mark.name AS name, mark.value AS value
