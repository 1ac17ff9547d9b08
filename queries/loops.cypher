// Loops, with how many values each carries and how many ops its regions hold.
MATCH (o:Op)
WHERE o.name IN ['tf.While', 'tf.StatelessWhile', 'tf.WhileRegion', 'stablehlo.while', 'mhlo.while',
                 'scf.while', 'scf.for', 'scf.forall', 'scf.parallel', 'affine.for', 'affine.parallel']
RETURN o.program AS program, o.func AS func, o.line AS line, o.name AS op,
       COUNT { MATCH (o)-[:DEFINES]->(:Value) } AS carried, o.last - o.pre AS ops, o.id AS id
ORDER BY program, line
