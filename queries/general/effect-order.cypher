// Each op, with each earlier op of its block that it must directly wait for because of their side effects.
MATCH (o:Op)-[:FOLLOWS]->(earlier:Op)
WHERE o.block = earlier.block
RETURN o.id AS op, earlier.id AS earlier
