// Each read of a variable that is a block's argument.
MATCH (o:Op {name: 'tf.ReadVariableOp'})-[:USES]->(handle:Value)
WHERE handle.op = -1
RETURN o.id AS op, handle.id AS value
