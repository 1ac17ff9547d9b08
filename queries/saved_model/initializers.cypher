// The functions that a module's session initializer lists, each with its kind, or '' if it has none.
MATCH (session:Op {name: 'tf_saved_model.session_initializer'})-[:REFERS_TO]->(f:Op {name: 'func.func'})
OPTIONAL MATCH (f)-[:HAS_ATTR]->(kind:Attr {name: 'tf_saved_model.initializer_type'})
RETURN f.id AS op, f.func AS name, coalesce(kind.text, '') AS kind, session.id AS session, session.parent AS module
