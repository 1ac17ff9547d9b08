// The functions that grouping by dialect didn't make, which marks its own with the attribute `dialect`.
MATCH (f:Op {name: 'func.func'})
WHERE NOT EXISTS { MATCH (f)-[:HAS_ATTR]->(:Attr {name: 'dialect'}) }
RETURN f.id AS op
