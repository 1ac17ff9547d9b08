// Each argument of a replicate that is a variable with one value in all replicas.
MATCH (o:Op {name: 'tf_device.replicate'})-[:HAS_ATTR]->(mirrored:Attr {name: '_mirrored_variable_indices'})
UNWIND mirrored.ints AS argument
RETURN o.id AS op, argument
