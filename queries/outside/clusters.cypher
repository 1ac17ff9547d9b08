// Each cluster, with the type of device that it is compiled for, as attribute text.
MATCH (o:Op {name: 'tf_device.cluster'})
OPTIONAL MATCH (o)-[:HAS_ATTR]->(target:Attr {name: '_xla_compile_device_type'})
WHERE target.value STARTS WITH '"'
RETURN o.id AS op, target.value AS device_type
