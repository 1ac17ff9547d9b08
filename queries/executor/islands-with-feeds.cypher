// The islands that hold a placeholder. Two that look alike are still fed different values.
MATCH (o:Op)
WHERE o.name STARTS WITH 'tf.Placeholder'
RETURN o.parent AS op
