// The ops that stand beside a TPU computation's metadata and say which computation they are in, or what compiles them.
// A constant's attributes don't count, since merging equal constants mixes them up.
MATCH (metadata:Op {name: 'tf.TPUReplicateMetadata'})
WITH DISTINCT metadata.block AS block
MATCH (o:Op)
WHERE o.block = block AND NOT o.name IN ['tf.Const', 'tf.TPUReplicateMetadata']
OPTIONAL MATCH (o)-[:HAS_ATTR]->(computation:Attr {name: '_replication_info'})
OPTIONAL MATCH (o)-[:HAS_ATTR]->(target:Attr {name: '_xla_compile_device_type'})
WITH o.id AS op, block, coalesce(computation.value, '') AS computation, coalesce(target.value, '') AS target
WHERE computation <> '' OR target STARTS WITH '"'
RETURN op, block, computation, target
