// The nodes of every executor graph: its islands, its control-flow ops and its fetch.
MATCH (g:Op {name: 'tf_executor.graph'}), (n:Op)
WHERE n.parent = g.id
RETURN n.id AS op, g.id AS `graph`, n.name = 'tf_executor.island' AS is_island, n.name = 'tf_executor.fetch' AS is_fetch
