// The ops with one of these names.
MATCH (o:Op)
WHERE o.name IN $names
RETURN o.id AS op
