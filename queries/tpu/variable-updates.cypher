// Each op that runs a TPU program on variables, with the operands that it reads and the results that update them.
MATCH (o:Op {name: 'tf.TPUExecuteAndUpdateVariables'})
OPTIONAL MATCH (o)-[:HAS_ATTR]->(reads:Attr {name: 'device_var_reads_indices'})
OPTIONAL MATCH (o)-[:HAS_ATTR]->(updates:Attr {name: 'device_var_updates_indices'})
RETURN o.id AS op, reads.value AS reads, updates.value AS updates
