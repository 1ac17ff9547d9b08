// Each operand that a launch gives to a call of a cluster's function.
MATCH (launch:Op {name: 'tf_device.launch'})-[input:FEEDS]->(o:Op {name: 'tf_device.cluster_func'})
RETURN o.id AS op, input.index AS index, launch.id AS launch
