// The ops that make f32 tensors in a program that has bf16 ones.
// param: narrow = bf16
// param: wide = f32
MATCH (n:Op)-[:USES]->(:Value {dtype: $narrow})
WITH DISTINCT n.program AS mixed
MATCH (o:Op)-[:DEFINES]->(v:Value {dtype: $wide})
WHERE o.program = mixed AND v.rank <> 0 AND o.dialect <> 'tf_executor'
RETURN o.program AS program, o.scope AS scope, o.line AS line, o.name AS op, v.type AS type, o.id AS id
ORDER BY program, line, v.index
