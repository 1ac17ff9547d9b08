// The global tensors of a SavedModel and the globals of ml_program, with their names, as MLIR strings, and types.
MATCH (symbol:Attr {name: 'sym_name'})<-[:HAS_ATTR]-(o:Op)-[:HAS_ATTR]->(type:Attr {name: 'type'})
WHERE o.name IN ['tf_saved_model.global_tensor', 'ml_program.global']
RETURN o.id AS op, o.parent AS module, symbol.value AS name, type.value AS type, o.name = 'ml_program.global' AS lowered
