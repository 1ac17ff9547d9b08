// Each cast: its input and output, whether it keeps the element type, and whether it truncates.
MATCH (input:Value)<-[:USES]-(c:Op {name: 'tf.Cast'})-[:DEFINES]->(output:Value)
OPTIONAL MATCH (c)-[:HAS_ATTR]->(flag:Attr {name: 'Truncate'})
RETURN c.block AS block, input.id AS input, output.id AS output, input.dtype = output.dtype AS keeps_dtype,
  coalesce(flag.value, 'false') = 'true' AS truncates
