// For the ops of these names, the attributes that decide which data format is fastest.
MATCH (o:Op)
WHERE o.name IN $names
OPTIONAL MATCH (o)-[:HAS_ATTR]->(device:Attr {name: 'device'})
RETURN o.id AS op, coalesce(device.text, '') AS device,
  EXISTS { MATCH (o)-[:HAS_ATTR]->(:Attr {name: 'is_training', value: 'false'}) } AS infers,
  EXISTS {
    MATCH (o)-[:HAS_ATTR]->(a:Attr) WHERE a.name IN ['strides', 'dilations'] AND a.ints <> [1, 1, 1, 1]
  } AS skips
