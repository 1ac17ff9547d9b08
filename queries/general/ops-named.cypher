// The ops with one of these names, which must differ. For more than a few, a join is quicker than IN.
UNWIND CAST($names AS STRING[]) AS name
MATCH (o:Op)
WHERE o.name = name
RETURN o.id AS op
