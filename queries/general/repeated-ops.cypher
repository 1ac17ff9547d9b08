// The ops with one of these names that aren't alone of their name: those that may repeat another.
MATCH (o:Op)
WHERE o.name IN $names
WITH o.name AS name, collect(o.id) AS ops
WHERE size(ops) > 1
UNWIND ops AS op
RETURN op
