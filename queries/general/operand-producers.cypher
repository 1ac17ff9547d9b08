// Each op, with the op that defines each of its operands.
MATCH (user:Op)-[:USES]->(v:Value)
WHERE v.op <> -1
RETURN user.id AS user, v.op AS producer
