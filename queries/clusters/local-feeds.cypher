// Each op, with each op of its block that gives it an operand.
MATCH (producer:Op)-[:FEEDS]->(user:Op)
WHERE producer.block = user.block
RETURN user.id AS user, producer.id AS producer
