// Each operand of a cluster_func or a replicate that is read from a variable, with the handle and the op that makes it.
MATCH (o:Op)-[operand:USES]->(value:Value)<-[:DEFINES]-(read:Op {name: 'tf.ReadVariableOp'})-[:USES]->(handle:Value)
WHERE o.name IN ['tf_device.cluster_func', 'tf_device.replicate']
RETURN o.id AS op, o.name = 'tf_device.replicate' AS replicated, operand.index AS index, value.id AS value,
  read.id AS read, handle.id AS handle, handle.op AS maker
