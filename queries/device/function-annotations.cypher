// Each function, with the attributes of its arguments and of its results, as text.
MATCH (f:Op {name: 'func.func'})
OPTIONAL MATCH (f)-[:HAS_ATTR]->(arguments:Attr {name: 'arg_attrs'})
OPTIONAL MATCH (f)-[:HAS_ATTR]->(results:Attr {name: 'res_attrs'})
RETURN f.id AS op, arguments.value AS arg_attrs, results.value AS res_attrs
