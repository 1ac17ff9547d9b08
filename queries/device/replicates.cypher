// Each replicate, with its number of replicas and any device aliases, as attribute text.
MATCH (o:Op {name: 'tf_device.replicate'})-[:HAS_ATTR]->(n:Attr {name: 'n'})
OPTIONAL MATCH (o)-[:HAS_ATTR]->(devices:Attr {name: 'devices'})
RETURN o.id AS op, n.int AS replicas, devices.value AS devices
