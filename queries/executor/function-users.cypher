// Each op that names a function, and the function.
MATCH (o:Op)-[:REFERS_TO]->(f:Op {name: 'func.func'})
RETURN o.id AS op, f.id AS function
