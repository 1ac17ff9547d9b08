// The public functions with a body, with their names.
MATCH (f:Op {name: 'func.func'})-[:HAS_ATTR]->(name:Attr {name: 'sym_name'})
WHERE f.last > f.pre AND NOT EXISTS {
  MATCH (f)-[:HAS_ATTR]->(visibility:Attr {name: 'sym_visibility'})
  WHERE visibility.text <> 'public'
}
RETURN f.id AS op, f.parent AS module, name.text AS name
