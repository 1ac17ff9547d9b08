// Each op that lists colocation classes.
MATCH (o:Op)-[:HAS_ATTR]->(classes:Attr {name: '_class'})
WHERE classes.value STARTS WITH '['
RETURN o.id AS op, classes.value AS classes
