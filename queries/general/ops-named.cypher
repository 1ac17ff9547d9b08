// The ops with one of these names, which must differ. A join is quicker than IN for more than a few.
UNWIND CAST($names AS STRING[]) AS name
MATCH (o:Op)
WHERE o.name = name
RETURN o.id AS op
