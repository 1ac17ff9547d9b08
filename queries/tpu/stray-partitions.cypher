// Each op that joins or takes a value's parts, and has another op between it and a cluster or parallel_execute.
MATCH (p:Op {name: 'tf.TPUPartitionedInputV2'})-[:DEFINES]->(:Value)<-[:USES]-(b:Op)-[:DEFINES]->(:Value)
      <-[:USES]-(o:Op {name: 'tf_device.cluster_func'})
RETURN o.id AS op, b.id AS between, p.id AS partition, true AS is_input
UNION ALL
MATCH (p:Op {name: 'tf.TPUPartitionedOutputV2'})-[:USES]->(:Value)<-[:DEFINES]-(b:Op)-[:USES]->(:Value)
      <-[:DEFINES]-(o:Op)
WHERE o.name IN ['tf_device.cluster_func', 'tf_device.parallel_execute']
RETURN o.id AS op, b.id AS between, p.id AS partition, false AS is_input
