// The calls that stand directly in a region of an op that may use their callee in place of that region.
MATCH (holder:Op), (c:Op {name: 'func.call'})-[:HAS_ATTR]->(callee:Attr {name: 'callee'})
WHERE c.parent = holder.id AND holder.name IN ['tf.IfRegion', 'tf.WhileRegion', 'tf.GeneratorDatasetRegion']
RETURN holder.id AS op, holder.name AS name, c.id AS `call`, c.block AS block, c.position AS position,
  callee.value AS symbol
