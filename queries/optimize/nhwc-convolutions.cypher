// The convolutions in NHWC, each with its strides.
MATCH (c:Op {name: 'tf.Conv2D'})-[:HAS_ATTR]->(strides:Attr {name: 'strides'})
WHERE size(strides.ints) = 4
  AND NOT EXISTS { MATCH (c)-[:HAS_ATTR]->(format:Attr {name: 'data_format'}) WHERE format.text <> 'NHWC' }
RETURN c.id AS op, strides.ints AS strides
