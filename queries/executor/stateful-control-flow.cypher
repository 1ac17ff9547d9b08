// The functional control flow that may have side effects.
MATCH (o:Op)-[:HAS_ATTR]->(:Attr {name: 'is_stateless', value: 'false'})
WHERE o.name IN ['tf.Case', 'tf.If', 'tf.While']
RETURN o.id AS op
