// The islands of a function's graph that hold only an op which gives a resource by its shared name.
MATCH (r:Op)-[:HAS_ATTR]->(shared:Attr {name: 'shared_name'}), (r)-[:DEFINES]->(handle:Value {index: 0})
WHERE r.name IN $names AND shared.text <> ''
WITH r, shared.value AS shared_name, handle.type AS type
MATCH (island:Op {name: 'tf_executor.island'})
WHERE island.id = r.parent AND island.last = island.pre + 2
RETURN island.id AS op, island.parent AS `graph`, r.id AS resource, r.name AS kind, shared_name, type
