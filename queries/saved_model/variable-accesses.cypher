// Each read of a variable and each assignment to one, with its handle.
MATCH (o:Op)-[:USES {index: 0}]->(handle:Value)
WHERE o.name IN ['tf.ReadVariableOp', 'tf.AssignVariableOp']
RETURN o.id AS op, handle.id AS handle, o.name = 'tf.AssignVariableOp' AS writes
