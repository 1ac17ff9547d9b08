// Each launch, with its device and any parallel execution ids, as attribute text.
MATCH (launch:Op {name: 'tf_device.launch'})-[:HAS_ATTR]->(placed:Attr {name: 'device'})
OPTIONAL MATCH (launch)-[:HAS_ATTR]->(ids:Attr {name: '_parallel_execution_ids'})
WHERE ids.value STARTS WITH '"'
RETURN launch.id AS op, placed.value AS device, ids.value AS parallel_ids
