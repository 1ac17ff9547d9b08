// The ops that name a device and stand directly in a function or an island.
MATCH (holder:Op), (o:Op)-[:HAS_ATTR]->(placed:Attr {name: 'device'})
WHERE holder.name IN ['func.func', 'tf_executor.island'] AND o.parent = holder.id
  AND placed.value STARTS WITH '"' AND placed.text <> ''
RETURN o.id AS op, holder.id AS holder, o.block AS block, placed.value AS device
