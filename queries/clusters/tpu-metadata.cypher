// Each op that describes a TPU computation, with its number of replicas and the cores of each.
MATCH (o:Op {name: 'tf.TPUReplicateMetadata'})
OPTIONAL MATCH (o)-[:HAS_ATTR]->(replicas:Attr {name: 'num_replicas'})
OPTIONAL MATCH (o)-[:HAS_ATTR]->(cores:Attr {name: 'num_cores_per_replica'})
RETURN o.id AS op, o.block AS block, replicas.int AS replicas, coalesce(cores.int, 1) AS cores
