// The ops of these names that have both a replica id and a device ordinal.
MATCH (o:Op)-[:HAS_ATTR]->(replica:Attr {name: '_xla_replica_id'}), (o)-[:HAS_ATTR]->(ordinal:Attr {name: 'device_ordinal'})
WHERE o.name IN $names
RETURN o.id AS op, replica.int AS replica, ordinal.int AS ordinal
