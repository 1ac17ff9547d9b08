// The ops of these names that give a resource by a shared name, each with the op that holds it.
MATCH (r:Op)-[:HAS_ATTR]->(shared:Attr {name: 'shared_name'})
WHERE r.name IN $names AND shared.value STARTS WITH '"' AND shared.value <> '""'
RETURN r.id AS op, r.parent AS island, r.name AS kind, shared.value AS shared_name
