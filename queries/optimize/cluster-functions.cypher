// Each call of a device's function, with that function and the op around the call.
MATCH (c:Op {name: 'tf_device.cluster_func'})-[:REFERS_TO]->(f:Op {name: 'func.func'})
RETURN c.id AS op, c.parent AS holder, f.id AS function
