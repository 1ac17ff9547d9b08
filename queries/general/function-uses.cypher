// Each op that names a function, with that function.
MATCH (o:Op)-[:REFERS_TO]->(f:Op {name: 'func.func'})
RETURN o.id AS op, o.name AS name, o.block AS block, f.id AS function
