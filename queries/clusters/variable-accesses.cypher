// Each read of a variable that feeds a cluster_func or a replicate, and each assignment of what a cluster_func or a
// parallel_execute gives. `index` says which operand of the user that is.
MATCH (read:Op {name: 'tf.ReadVariableOp'})-[operand:FEEDS]->(o:Op)
WHERE o.name IN ['tf_device.cluster_func', 'tf_device.replicate']
RETURN o.id AS op, read.id AS access, operand.index AS index, false AS writes
UNION ALL
MATCH (o:Op)-[operand:FEEDS]->(assign:Op {name: 'tf.AssignVariableOp'})
WHERE o.name IN ['tf_device.cluster_func', 'tf_device.parallel_execute'] AND operand.index = 1
RETURN o.id AS op, assign.id AS access, operand.index AS index, true AS writes
