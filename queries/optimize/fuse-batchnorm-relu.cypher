// Folds a relu into the batch normalisation ahead of it, if that is for inference and nothing else uses its output.
// It ends, because each match erases an op.
MATCH (norm:Op {name: 'tf.FusedBatchNormV3'})-[:HAS_ATTR]->(:Attr {name: 'is_training', value: 'false'}),
      (norm)-[:DEFINES]->(y:Value {index: 0})<-[:USES]-(relu:Op {name: 'tf.Relu'})-[:DEFINES]->(result:Value)
WHERE COUNT { MATCH (y)<-[:USES]-(:Op) } = 1
RETURN norm.id AS rename, 'tf._FusedBatchNormEx' AS to,
       norm.id AS set_attr, 'activation_mode' AS attr, 'Relu' AS text,
       result.id AS replace, y.id AS by,
       norm.id AS move, relu.id AS before,
       relu.id AS erase
