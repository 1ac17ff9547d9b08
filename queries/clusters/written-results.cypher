// Each result of a cluster_func or a parallel_execute that is assigned to a variable.
MATCH (o:Op)-[:DEFINES]->(result:Value)<-[stored:USES]-(assign:Op {name: 'tf.AssignVariableOp'}),
  (assign)-[target:USES]->(handle:Value)
WHERE o.name IN ['tf_device.cluster_func', 'tf_device.parallel_execute'] AND stored.index = 1 AND target.index = 0
RETURN o.id AS op, result.index AS index, result.id AS result, assign.id AS assign, handle.id AS handle,
  handle.op AS maker
