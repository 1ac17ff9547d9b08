// Each copy to a TPU with a dynamic shape, with the device of the launch that it stands in, if it does.
MATCH (o:Op {name: 'tf.TPUCopyWithDynamicShape'})
OPTIONAL MATCH (launch:Op {name: 'tf_device.launch'})-[:HAS_ATTR]->(placed:Attr {name: 'device'})
WHERE launch.id = o.parent
RETURN o.id AS op, o.parent AS launch, placed.text AS device
