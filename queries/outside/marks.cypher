// The ops marked for outside compilation: whether the mark is a string, as it should be, and any mark for mapping.
MATCH (o:Op)-[:HAS_ATTR]->(mark:Attr {name: '_xla_outside_compilation'})
OPTIONAL MATCH (o)-[:HAS_ATTR]->(mapped:Attr {name: '_xla_map_outside_compilation'})
RETURN o.id AS op, mark.value STARTS WITH '"' AS is_string, mapped.value AS mapped
