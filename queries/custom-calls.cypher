// The targets of custom calls, which a backend has to supply.
MATCH (o:Op)-[:HAS_ATTR]->(a:Attr {name: 'call_target_name'})
RETURN o.program AS program, a.text AS target, count(*) AS calls, min(o.line) AS line
ORDER BY program, calls DESC, line
