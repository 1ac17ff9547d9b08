// Broadcasts and tiles whose result is many times the size of their operand, largest first.
// param: factor = 1000
MATCH (x:Value)<-[:USES {index: 0}]-(o:Op)-[:DEFINES]->(v:Value)
WHERE o.name IN ['tf.BroadcastTo', 'tf.Tile', 'stablehlo.broadcast', 'stablehlo.broadcast_in_dim', 'mhlo.broadcast_in_dim']
  AND x.bytes > 0 AND x.rank > 0 AND v.bytes / $factor >= x.bytes
RETURN o.program AS program, o.scope AS scope, o.line AS line, x.type AS operand, v.type AS type, v.bytes AS bytes, o.id AS id
ORDER BY bytes DESC, program, line
