// The ops that make a variable's handle, with the variable's container and name.
MATCH (container:Attr {name: 'container'})<-[:HAS_ATTR]-(o:Op {name: 'tf.VarHandleOp'}),
  (o)-[:HAS_ATTR]->(shared:Attr {name: 'shared_name'})
RETURN o.id AS op, CASE container.text WHEN '' THEN shared.text ELSE container.text + '.' + shared.text END AS name
