// Each read of a variable and each assignment to one.
MATCH (o:Op)
WHERE o.name IN ['tf.ReadVariableOp', 'tf.AssignVariableOp']
RETURN o.id AS op, o.name = 'tf.AssignVariableOp' AS writes
