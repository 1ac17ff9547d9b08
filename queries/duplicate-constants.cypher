// Constants that a program spells more than once, with the bytes that one copy would save.
MATCH (a:Attr {name: 'value'})<-[:HAS_ATTR]-(o:Op)-[:DEFINES]->(v:Value)
WHERE o.name IN ['tf.Const', 'stablehlo.constant', 'mhlo.constant', 'arith.constant', 'torch.vtensor.literal']
WITH o.program AS program, a.value AS value, count(*) AS copies, min(o.line) AS line, max(v.bytes) AS bytes
WHERE copies > 1
RETURN program, line, copies, CASE WHEN bytes > 0 THEN (copies - 1) * bytes END AS spare_bytes, value
ORDER BY (copies - 1) * bytes DESC, program, line
