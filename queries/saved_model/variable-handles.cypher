// The ops that make a variable's handle, with the variable's container and name.
MATCH (container:Attr {name: 'container'})<-[:HAS_ATTR]-(o:Op {name: 'tf.VarHandleOp'})-[:DEFINES]->(handle:Value),
  (o)-[:HAS_ATTR]->(shared:Attr {name: 'shared_name'})
RETURN o.id AS source, handle.id AS value, handle.dtype AS dtype,
  CASE container.text WHEN '' THEN shared.text ELSE container.text + '.' + shared.text END AS name
