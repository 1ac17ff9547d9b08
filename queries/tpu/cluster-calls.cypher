// Each outlined cluster, with the name and the device type that mark it for compilation, as attribute text.
MATCH (o:Op {name: 'tf_device.cluster_func'})
OPTIONAL MATCH (o)-[:HAS_ATTR]->(cluster:Attr {name: '_replication_info'})
OPTIONAL MATCH (o)-[:HAS_ATTR]->(type:Attr {name: '_xla_compile_device_type'})
RETURN o.id AS op, cluster.value AS cluster, type.value AS device_type
