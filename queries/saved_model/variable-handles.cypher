// The ops that make a variable's handle, with the variable's container and name as MLIR strings.
MATCH (container:Attr {name: 'container'})<-[:HAS_ATTR]-(o:Op {name: 'tf.VarHandleOp'}),
  (o)-[:HAS_ATTR]->(shared:Attr {name: 'shared_name'})
RETURN o.id AS op, container.value AS container, shared.value AS name
