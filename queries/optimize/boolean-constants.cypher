// The result of each constant that is one boolean, and whether that is `on`.
MATCH (a:Attr {name: 'value'})<-[:HAS_ATTR]-(c:Op)-[:DEFINES]->(v:Value)
WHERE c.name IN $constants AND a.value STARTS WITH 'dense<' AND a.value ENDS WITH ' : tensor<i1>'
RETURN v.id AS condition, a.int <> 0 AS `on`
