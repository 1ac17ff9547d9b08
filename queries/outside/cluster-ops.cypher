// The ops that stand directly in a cluster, other than its terminator.
MATCH (cluster:Op {name: 'tf_device.cluster'}), (o:Op)
WHERE o.parent = cluster.id AND o.name <> 'tf_device.return'
RETURN o.id AS op, cluster.id AS cluster
