// Each op with each resource that it reads or writes; -1 is the unknown one, which may be any.
MATCH (o:Op)-[access:ACCESSES]->(r:Resource)
RETURN o.id AS op, CASE r.kind WHEN 'unknown' THEN -1 ELSE r.id END AS resource, access.writes AS writes,
  r.kind IN $apart AS apart, r.fresh AS fresh
