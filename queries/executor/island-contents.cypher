// The ops in each island, with its yield.
MATCH (island:Op {name: 'tf_executor.island'}), (o:Op)
WHERE o.parent = island.id
RETURN o.id AS op, island.id AS island, o.name = 'tf_executor.yield' AS is_yield
