// Each value of resource type, with each known resource that it may stand for.
MATCH (v:Value)-[:HANDLE_OF]->(r:Resource)
WHERE r.kind <> 'unknown'
RETURN v.id AS value, r.id AS resource
