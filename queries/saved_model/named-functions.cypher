// The functions with one of these names, and the module of each.
MATCH (f:Op {name: 'func.func'})
WHERE f.func IN $names
RETURN f.id AS op, f.parent AS module, f.func AS name,
  NOT EXISTS { MATCH (f)-[:HAS_ATTR]->(v:Attr {name: 'sym_visibility'}) WHERE v.text <> 'public' } AS is_public
