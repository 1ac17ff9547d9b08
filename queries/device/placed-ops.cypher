// Each op whose device attribute is a string, even an empty one.
MATCH (o:Op)-[:HAS_ATTR]->(device:Attr {name: 'device'})
WHERE device.value STARTS WITH '"'
RETURN o.id AS op, device.text AS device, device.value AS literal
