// Which function refers to which, and from how many ops: calls, loop bodies and branches alike.
MATCH (site:Op)-[:REFERS_TO]->(f:Op {name: 'func.func'})
RETURN site.program AS program, site.func AS caller, f.func AS callee, count(*) AS sites, min(site.line) AS line
ORDER BY program, line, callee
