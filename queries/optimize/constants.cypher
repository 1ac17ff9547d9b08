// The ops of these names, each with its value and the type of its result.
MATCH (a:Attr {name: 'value'})<-[:HAS_ATTR]-(c:Op)-[:DEFINES]->(v:Value)
WHERE c.name IN $constants
RETURN c.id AS op, c.dialect AS dialect, a.id AS value, v.type AS type
