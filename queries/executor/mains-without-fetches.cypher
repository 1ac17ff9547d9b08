// A `main` with no tf.entry_function: a TF1 graph imported without feeds and fetches, all of which may be wanted.
MATCH (f:Op {name: 'func.func'})-[:HAS_ATTR]->(:Attr {name: 'sym_name', text: 'main'})
WHERE NOT EXISTS {
  MATCH (f)-[:HAS_ATTR]->(entry:Attr {name: 'tf.entry_function'})
  WHERE entry.value STARTS WITH '{'
}
RETURN f.id AS op
