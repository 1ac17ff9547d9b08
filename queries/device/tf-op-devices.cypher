// Each op of the tf dialect, with the text of its device attribute if it has one.
MATCH (o:Op)
WHERE o.name STARTS WITH 'tf.'
OPTIONAL MATCH (o)-[:HAS_ATTR]->(device:Attr {name: 'device'})
RETURN o.id AS op, device.value AS own_device
