// Each op of this name, with the name that it asks for its function, if any.
MATCH (o:Op)
WHERE o.name = $holder
OPTIONAL MATCH (o)-[:HAS_ATTR]->(asked:Attr {name: '_cluster_outlined_function_name'})
WHERE asked.value STARTS WITH '"'
RETURN o.id AS op, asked.text AS asked
