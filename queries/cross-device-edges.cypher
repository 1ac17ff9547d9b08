// Operands that are made on one device and used on another. Names are compared as they are written.
MATCH (a:Op)-[e:FEEDS]->(b:Op)-[u:USES]->(v:Value)
WHERE a.device <> '' AND b.device <> '' AND a.device <> b.device AND u.index = e.index
RETURN b.program AS program, b.line AS line, a.name AS producer, a.device AS source, b.name AS consumer,
       b.device AS target, v.type AS type, b.id AS id
ORDER BY program, line, e.index
