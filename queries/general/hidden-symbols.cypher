// The symbols that aren't public. A nested one can still be used from the modules around its own.
MATCH (o:Op)-[:HAS_ATTR]->(visibility:Attr {name: 'sym_visibility'})
WHERE visibility.text IN ['private', 'nested']
RETURN o.id AS op, o.parent AS `table`, visibility.text = 'private' AS is_private
