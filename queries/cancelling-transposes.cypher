// Transposes that undo the one before them.
// StableHLO has the permutation in an attribute, and TensorFlow in a constant operand.
MATCH (a:Op)-[:FEEDS {index: 0}]->(b:Op)
WHERE a.name IN ['tf.Transpose', 'stablehlo.transpose', 'mhlo.transpose'] AND b.name = a.name
OPTIONAL MATCH (a)-[:HAS_ATTR]->(p:Attr {name: 'permutation'})
OPTIONAL MATCH (b)-[:HAS_ATTR]->(q:Attr {name: 'permutation'})
OPTIONAL MATCH (a)<-[:FEEDS {index: 1}]-(:Op {name: 'tf.Const'})-[:HAS_ATTR]->(tp:Attr {name: 'value'})
OPTIONAL MATCH (b)<-[:FEEDS {index: 1}]-(:Op {name: 'tf.Const'})-[:HAS_ATTR]->(tq:Attr {name: 'value'})
WITH a, b, coalesce(p.ints, tp.ints) AS forth, coalesce(q.ints, tq.ints) AS back
WHERE size(forth) > 0 AND size(back) > 0
UNWIND range(1, size(back)) AS axis
WITH a, b, size(forth) AS rank, sum(CASE WHEN forth[back[axis] + 1] = axis - 1 THEN 1 ELSE 0 END) AS restored
WHERE restored = rank
RETURN b.program AS program, b.func AS func, b.line AS line, b.name AS op, a.line AS first_line, b.id AS id
ORDER BY program, line
