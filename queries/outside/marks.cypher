// The ops marked for outside compilation, and whether the mark is a string, as it should be.
MATCH (o:Op)-[:HAS_ATTR]->(mark:Attr {name: '_xla_outside_compilation'})
RETURN o.id AS op, mark.value STARTS WITH '"' AS is_string
