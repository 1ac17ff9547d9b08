// Each tf.If whose condition is a constant scalar boolean, with its value.
MATCH (o:Op {name: 'tf.If'})-[:USES {index: 0}]->(:Value)<-[:DEFINES]-(c:Op)-[:HAS_ATTR]->(a:Attr {name: 'value'})
WHERE c.name IN $constants AND a.value STARTS WITH 'dense<' AND a.value ENDS WITH ' : tensor<i1>'
RETURN o.id AS op, a.int <> 0 AS `on`
