// The ops that name a device and stand directly in a function or an island.
MATCH (holder:Op), (o:Op)-[:HAS_ATTR]->(device:Attr {name: 'device'})
WHERE holder.name IN ['func.func', 'tf_executor.island'] AND o.parent = holder.id
  AND device.value STARTS WITH '"' AND device.text <> ''
RETURN o.id AS op, holder.id AS holder, o.block AS block, device.value AS device
