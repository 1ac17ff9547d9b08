// Each functional loop, with its body and its condition.
MATCH (o:Op {name: 'tf.While'})-[:HAS_ATTR]->(b:Attr {name: 'body'}),
  (o)-[:REFERS_TO]->(body:Op)-[:HAS_ATTR]->(bs:Attr {name: 'sym_name'})
WHERE b.text = bs.text
MATCH (o)-[:HAS_ATTR]->(c:Attr {name: 'cond'}), (o)-[:REFERS_TO]->(cond:Op)-[:HAS_ATTR]->(cs:Attr {name: 'sym_name'})
WHERE c.text = cs.text
RETURN o.id AS op, body.id AS body, cond.id AS cond
