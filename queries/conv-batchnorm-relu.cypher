// Convolutions followed by a batch norm and a relu, which a compiler could fuse into one op.
MATCH (c:Op {name: 'tf.Conv2D'})-[:FEEDS]->(:Op {name: 'tf.FusedBatchNormV3'})-[:FEEDS]->(:Op {name: 'tf.Relu'})
RETURN c.program AS program, c.scope AS scope, c.line AS line
ORDER BY program, line
