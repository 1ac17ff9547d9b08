// Each op, with each op of its block whose result it, or anything nested in it, uses.
MATCH (user:Op)-[edge:DEPENDS_ON]->(producer:Op)
// This order spares Kùzu a hash table.
HINT (user JOIN edge) JOIN producer
RETURN user.id AS user, producer.id AS producer
