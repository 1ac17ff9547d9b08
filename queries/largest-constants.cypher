// The largest constants.
// param: top = 20
MATCH (o:Op)-[:DEFINES]->(v:Value)
WHERE o.name IN ['tf.Const', 'stablehlo.constant', 'mhlo.constant', 'arith.constant', 'torch.vtensor.literal']
  AND v.bytes > 0
RETURN o.program AS program, o.scope AS scope, o.line AS line, v.type AS type, v.bytes AS bytes, o.id AS id
ORDER BY bytes DESC, program, line LIMIT $top
