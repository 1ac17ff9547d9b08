// Matrix products and convolutions whose only user is an add, whose only user is an activation.
// JAX's activations are calls, such as of `@relu`.
MATCH (o:Op)-[:FEEDS]->(bias:Op)-[:FEEDS]->(act:Op)
WHERE o.name IN ['tf.MatMul', 'tf.BatchMatMulV2', 'tf.Conv2D', 'tf.DepthwiseConv2dNative',
                 'stablehlo.dot', 'stablehlo.dot_general', 'stablehlo.convolution']
  AND bias.name IN ['tf.BiasAdd', 'tf.Add', 'tf.AddV2', 'stablehlo.add']
  AND act.name IN ['tf.Relu', 'tf.Relu6', 'tf.LeakyRelu', 'tf.Elu', 'tf.Tanh', 'tf.Sigmoid',
                   'stablehlo.tanh', 'stablehlo.logistic', 'func.call']
WITH o, bias, act
WHERE COUNT { MATCH (o)-[:FEEDS]->(:Op) } = 1 AND COUNT { MATCH (bias)-[:FEEDS]->(:Op) } = 1
OPTIONAL MATCH (act)-[:REFERS_TO]->(f:Op)
WITH o, act.name AS name, coalesce(f.func, act.name) AS activation
WHERE name <> 'func.call' OR activation =~ '(relu6?|leaky_relu|[gs]?elu|silu)(_[0-9]+)?'
RETURN o.program AS program, o.scope AS scope, o.line AS line, o.name AS op, activation, o.id AS id
ORDER BY program, line
