// The convolutions in NHWC, each with its input and its strides.
MATCH (strides:Attr {name: 'strides'})<-[:HAS_ATTR]-(c:Op {name: 'tf.Conv2D'})-[:USES {index: 0}]->(input:Value)
WHERE size(strides.ints) = 4
  AND NOT EXISTS { MATCH (c)-[:HAS_ATTR]->(format:Attr {name: 'data_format'}) WHERE format.text <> 'NHWC' }
RETURN c.id AS op, input.id AS input, strides.ints AS strides
