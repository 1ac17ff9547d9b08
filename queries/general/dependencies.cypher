// Each op, with each op of its block whose result it, or anything nested in it, uses.
MATCH (user:Op)-[:DEPENDS_ON]->(producer:Op)
RETURN user.id AS user, producer.id AS producer
