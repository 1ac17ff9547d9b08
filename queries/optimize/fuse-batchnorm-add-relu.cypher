// Folds an addition ahead of a relu into a batch normalisation for inference, whose output only the addition uses.
// The relu is folded in too, unless something else needs the sum.
// It ends, because each match erases an op.
MATCH (norm:Op {name: 'tf.FusedBatchNormV3'})-[:HAS_ATTR]->(:Attr {name: 'is_training', value: 'false'}),
      (norm)-[:DEFINES]->(y:Value {index: 0})
WHERE COUNT { MATCH (y)<-[:USES]-(:Op) } = 1
// Kùzu is quicker with a long pattern that comes in stages.
WITH *
MATCH (y)<-[own:USES]-(add:Op {name: 'tf.AddV2'})-[other:USES]->(side:Value)
WHERE own.index <> other.index
  // Of two normalisations, only the left one is considered.
  AND (own.index = 0 OR NOT EXISTS { MATCH (side)<-[:DEFINES]-(:Op {name: 'tf.FusedBatchNormV3'}) })
WITH *
MATCH (add)-[:DEFINES]->(total:Value)<-[:USES]-(relu:Op {name: 'tf.Relu'})-[:DEFINES]->(result:Value)
// The fused op has the shape of the normalised tensor, so the addition must not widen that.
WHERE (y.bytes = total.bytes AND y.rank = total.rank) OR y.bytes = 0 OR total.bytes = 0
WITH *, COUNT { MATCH (total)<-[:USES]-(:Op) } = 1 AS with_relu
RETURN norm.id AS add_operand, side.id AS operand,
       norm.id AS rename, 'tf._FusedBatchNormEx' AS to,
       CASE WHEN with_relu THEN norm.id END AS set_attr, 'activation_mode' AS attr, 'Relu' AS text,
       total.id AS replace, y.id AS by,
       CASE WHEN with_relu THEN result.id END AS replace2, y.id AS by2,
       norm.id AS move, relu.id AS before,
       add.id AS erase, CASE WHEN with_relu THEN relu.id END AS erase2
