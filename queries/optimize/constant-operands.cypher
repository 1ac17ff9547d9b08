// The constants that ops of these names have as their second operand, with the integers that they hold.
MATCH (o:Op)-[:USES {index: 1}]->(v:Value)<-[:DEFINES]-(c:Op)-[:HAS_ATTR]->(a:Attr {name: 'value'})
WHERE o.name IN $names AND c.name IN ['tf.Const', 'arith.constant'] AND (size(a.ints) > 0 OR a.value STARTS WITH 'dense<>')
RETURN DISTINCT v.id AS value, a.ints AS numbers
