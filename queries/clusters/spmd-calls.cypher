// Each cluster_func that XLA's SPMD partitioner splits, with its number of cores if it gives one.
MATCH (o:Op {name: 'tf_device.cluster_func'})-[:HAS_ATTR]->(:Attr {name: 'use_spmd_for_xla_partitioning', value: 'true'})
OPTIONAL MATCH (o)-[:HAS_ATTR]->(cores:Attr {name: 'num_cores_per_replica'})
WHERE cores.value CONTAINS ' : i'
RETURN o.id AS op, cores.int AS cores
