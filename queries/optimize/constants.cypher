// The ops of these names, each with its value.
MATCH (c:Op)-[:HAS_ATTR]->(a:Attr {name: 'value'})
WHERE c.name IN $constants
RETURN c.id AS op, c.dialect AS dialect, a.id AS value
