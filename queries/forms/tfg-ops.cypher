// Each op that is in neither TensorFlow's functional form nor its executor form.
MATCH (o:Op)
WHERE NOT o.dialect IN ['tf', 'tf_executor'] AND NOT o.name IN ['builtin.module', 'func.func', 'func.return']
RETURN o.id AS op, o.name AS name, o.parent AS holder
