// The ops of these names, each with its data format.
MATCH (o:Op)
WHERE o.name IN $names
OPTIONAL MATCH (o)-[:HAS_ATTR]->(format:Attr {name: 'data_format'})
RETURN o.id AS op, o.name AS name, coalesce(format.text, 'NHWC') AS format
