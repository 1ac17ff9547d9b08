// The kinds of op whose results have an unknown rank or dimension, by how many do.
MATCH (o:Op)-[:DEFINES]->(v:Value)
WHERE v.dtype <> '' AND (v.rank = -1 OR list_contains(v.shape, -1)) AND o.dialect <> 'tf_executor'
RETURN o.program AS program, o.name AS op, count(*) AS results,
       sum(CASE WHEN v.rank = -1 THEN 1 ELSE 0 END) AS unranked, min(o.line) AS line
ORDER BY program, results DESC, line, op
