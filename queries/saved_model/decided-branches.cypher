// Each two-way branch on a constant, with the number of the successor or the region that it never takes.
MATCH (o:Op)-[:USES {index: 0}]->(:Value)<-[:DEFINES]-(:Op {name: 'arith.constant'})-[:HAS_ATTR]->(a:Attr {name: 'value'})
WHERE o.name IN ['cf.cond_br', 'scf.if']
RETURN o.id AS op, abs(a.int) AS index
