// Each op that stands for the status of a cluster's compilation, with that cluster's name and its own device, as text.
MATCH (o:Op {name: 'tf.TPUCompilationResult'})
OPTIONAL MATCH (o)-[:HAS_ATTR]->(cluster:Attr {name: '_tpu_compilation_status'})
OPTIONAL MATCH (o)-[:HAS_ATTR]->(placed:Attr {name: 'device'})
RETURN o.id AS op, cluster.value AS cluster, placed.value AS device
