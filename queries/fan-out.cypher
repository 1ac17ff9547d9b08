// The ops whose results are used most often.
// param: top = 20
MATCH (o:Op)-[:FEEDS]->(:Op)
WITH o.id AS maker, o.pre AS pre, count(*) AS uses ORDER BY uses DESC, pre LIMIT $top
MATCH (o:Op) WHERE o.id = maker
RETURN o.program AS program, o.scope AS scope, o.line AS line, o.name AS op, uses, o.id AS id
ORDER BY uses DESC, pre
