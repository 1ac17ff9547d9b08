// Each list of integers that constants hold, with the ops that hold it.
MATCH (c:Op)-[:HAS_ATTR]->(a:Attr {name: 'value'})
WHERE c.name IN ['tf.Const', 'arith.constant']
WITH a, collect(c.id) AS ops
WHERE size(a.ints) > 0 OR a.value STARTS WITH 'dense<>'
RETURN a.ints AS numbers, ops
