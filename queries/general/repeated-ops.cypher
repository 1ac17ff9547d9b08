// The ops with one of these names that aren't alone of their name in their function: those that may repeat another.
UNWIND CAST($names AS STRING[]) AS name
MATCH (o:Op)
WHERE o.name = name
WITH o.program AS program, o.func AS func, name, collect(o.id) AS ops
WHERE size(ops) > 1
UNWIND ops AS op
RETURN op
