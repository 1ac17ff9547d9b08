// Each op that prepares embedding input for a compiled program, and whether it decides the mini-batch splits.
MATCH (o:Op)-[:HAS_ATTR]->(:Attr {name: 'mini_batch_splits'})
RETURN o.id AS op, true AS splits
UNION ALL
MATCH (o:Op)-[:HAS_ATTR]->(:Attr {name: 'mini_batch_in_csr'})
RETURN o.id AS op, false AS splits
