// The ops that write a variable, without the calls and regions that hold them.
MATCH (o:Op)-[:ACCESSES {writes: true}]->(r:Resource)
WHERE r.kind IN ['Variable', 'argument'] AND o.last = o.pre AND NOT EXISTS { MATCH (o)-[:REFERS_TO]->(:Op) }
RETURN o.program AS program, o.func AS func, o.line AS line, o.name AS op, r.name AS variable, o.id AS id
ORDER BY program, line, variable
