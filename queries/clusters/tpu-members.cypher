// Each op that names a TPU computation, with the metadata op of that name in its block.
// A constant's attributes don't count, since merging equal constants mixes them up.
MATCH (m:Op {name: 'tf.TPUReplicateMetadata'})-[:HAS_ATTR]->(described:Attr {name: '_replication_info'})
WITH m.id AS metadata, m.block AS block, described.value AS computation
MATCH (o:Op)-[:HAS_ATTR]->(named:Attr {name: '_replication_info'})
WHERE o.block = block AND named.value = computation AND NOT o.name IN ['tf.Const', 'tf.TPUReplicateMetadata']
RETURN o.id AS op, metadata
