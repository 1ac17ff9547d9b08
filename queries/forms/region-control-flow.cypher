// The control-flow ops that have regions, with the names that an IfRegion asks for its functions.
MATCH (o:Op)
WHERE o.name IN ['tf.IfRegion', 'tf.CaseRegion', 'tf.WhileRegion', 'tf.GeneratorDatasetRegion']
OPTIONAL MATCH (o)-[:HAS_ATTR]->(first:Attr {name: '_then_func_name'})
OPTIONAL MATCH (o)-[:HAS_ATTR]->(second:Attr {name: '_else_func_name'})
RETURN o.id AS op, o.name AS name, first.text AS then_name, second.text AS else_name
