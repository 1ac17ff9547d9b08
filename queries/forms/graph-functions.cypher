// Each function whose body is one executor graph and a terminator.
MATCH (f:Op {name: 'func.func'}), (g:Op {name: 'tf_executor.graph'})
WHERE g.parent = f.id AND g.pre = f.pre + 1 AND g.last + 1 = f.last
RETURN f.id AS op, g.id AS `graph`
