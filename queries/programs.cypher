// Each program, with how many ops it has and where it was read from.
MATCH (p:Program)-[:HAS_ROOT]->(root:Op)
RETURN p.name AS name, root.last - root.pre + 1 AS ops, p.source AS source
ORDER BY p.id
