// Ops that communicate among devices, with their groups and the type of their first result.
MATCH (o:Op)
WHERE o.name IN ['stablehlo.all_reduce', 'stablehlo.all_gather', 'stablehlo.all_to_all', 'stablehlo.reduce_scatter',
                 'stablehlo.collective_permute', 'stablehlo.collective_broadcast', 'stablehlo.collective_reduce',
                 'mhlo.all_reduce', 'mhlo.all_gather', 'mhlo.all_to_all', 'mhlo.reduce_scatter',
                 'mhlo.collective_permute', 'mhlo.collective_broadcast', 'mhlo.collective_reduce',
                 'sdy.all_reduce', 'sdy.all_gather', 'sdy.all_to_all', 'sdy.reduce_scatter', 'sdy.collective_permute',
                 'tf.CrossReplicaSum', 'tf.AllToAll', 'tf.NcclAllReduce', 'tf.XlaAllReduce', 'tf.XlaReduceScatter',
                 'tf.CollectiveReduce', 'tf.CollectiveReduceV2', 'tf.CollectiveGather', 'tf.CollectiveGatherV2',
                 'tf.CollectiveReduceScatterV2', 'tf.CollectiveAllToAllV2', 'tf.CollectivePermute',
                 'tf.CollectiveBcastSend', 'tf.CollectiveBcastRecv',
                 'tf.DTensorAllReduce', 'tf.DTensorAllGather', 'tf.DTensorAllToAll', 'tf.DTensorReduceScatter']
OPTIONAL MATCH (o)-[:DEFINES]->(v:Value {index: 0})
OPTIONAL MATCH (o)-[:HAS_ATTR]->(a:Attr {name: 'replica_groups'})
RETURN o.program AS program, o.func AS func, o.line AS line, o.name AS op, v.type AS type, a.value AS replica_groups, o.id AS id
ORDER BY program, line
