// Each op whose device attribute is a string, even an empty one.
MATCH (o:Op)-[:HAS_ATTR]->(placed:Attr {name: 'device'})
WHERE placed.value STARTS WITH '"'
RETURN o.id AS op, placed.text AS device, placed.value AS literal
