// Each tf.If, once with each of its branches: the `function` that it runs `on` a true or a false condition.
MATCH (o:Op {name: 'tf.If'})-[:HAS_ATTR]->(branch:Attr), (o)-[:REFERS_TO]->(f:Op {name: 'func.func'})
WHERE branch.name IN ['then_branch', 'else_branch'] AND branch.text = f.func
RETURN o.id AS op, f.id AS function, branch.name = 'then_branch' AS `on`
