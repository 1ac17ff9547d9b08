// Convolutions followed by a batch norm that is spelled as a multiply and an add, and then a relu.
// A bias, or the mean's subtraction, may come first. JAX's relu is a call of `@relu`.
MATCH (first:Op)-[:FEEDS]->(scale:Op)-[:FEEDS]->(shift:Op)-[:FEEDS]->(relu:Op)
WHERE scale.name IN ['tf.Mul', 'stablehlo.multiply'] AND shift.name IN ['tf.Add', 'tf.AddV2', 'stablehlo.add']
  AND relu.name IN ['tf.Relu', 'tf.Relu6', 'func.call']
WITH DISTINCT first, relu
WHERE relu.name <> 'func.call' OR EXISTS { MATCH (relu)-[:REFERS_TO]->(f:Op) WHERE f.func =~ 'relu6?(_[0-9]+)?' }
OPTIONAL MATCH (before:Op)-[:FEEDS]->(first)
WHERE first.name IN ['tf.BiasAdd', 'tf.Add', 'tf.AddV2', 'tf.Sub', 'stablehlo.add', 'stablehlo.subtract']
WITH DISTINCT coalesce(before.id, first.id) AS start, relu.line AS relu_line, relu.id AS relu
MATCH (c:Op) WHERE c.id = start AND c.name IN ['tf.Conv2D', 'tf.DepthwiseConv2dNative', 'stablehlo.convolution']
RETURN c.program AS program, c.scope AS scope, c.line AS line, c.name AS op, relu_line, c.id AS id
ORDER BY program, line, relu_line
