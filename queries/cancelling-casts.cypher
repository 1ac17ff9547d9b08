// Casts back to the element type that the cast before them started from. The pair rounds if `via` is narrower.
MATCH (x:Value)<-[:USES]-(a:Op)-[:FEEDS]->(b:Op)-[:DEFINES]->(r:Value), (a)-[:DEFINES]->(between:Value)
WHERE a.name IN ['tf.Cast', 'stablehlo.convert', 'mhlo.convert', 'arith.extf', 'arith.truncf']
  AND b.name IN ['tf.Cast', 'stablehlo.convert', 'mhlo.convert', 'arith.extf', 'arith.truncf']
WITH a.line AS first_line, b, x.dtype AS dtype, between.dtype AS via, r.dtype AS back
WHERE dtype = back
RETURN b.program AS program, b.func AS func, b.line AS line, dtype, via, first_line, b.id AS id
ORDER BY program, line
