// The ops that differ from replica to replica, with the device alias that each depends on, if any.
MATCH (o:Op {name: 'tf_device.launch'})-[:HAS_ATTR]->(placed:Attr {name: 'device'})
RETURN o.id AS op, 'launch' AS kind, placed.text AS alias
UNION ALL
MATCH (o:Op {name: 'tf._TPUDeviceOrdinalPlaceholder'})-[:HAS_ATTR]->(core:Attr {name: 'logical_core'})
RETURN o.id AS op, 'placeholder' AS kind, 'TPU_REPLICATED_CORE_' + CAST(core.int AS STRING) AS alias
UNION ALL
MATCH (o:Op)
WHERE o.name IN $enqueues
RETURN o.id AS op, 'enqueue' AS kind, '' AS alias
