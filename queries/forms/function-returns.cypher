// Each function, with each of its returns.
MATCH (f:Op {name: 'func.func'}), (r:Op {name: 'func.return'})
WHERE r.parent = f.id
RETURN f.id AS op, r.id AS `return`
