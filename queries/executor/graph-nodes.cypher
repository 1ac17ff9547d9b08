// The nodes of every executor graph: its islands, its control-flow ops and its fetch.
// Those are all the dialect's ops but two, and can stand nowhere else.
MATCH (n:Op)
WHERE n.name STARTS WITH 'tf_executor.' AND n.name <> 'tf_executor.yield' AND n.name <> 'tf_executor.graph'
RETURN n.id AS op, n.parent AS `graph`, n.name = 'tf_executor.island' AS is_island, n.name = 'tf_executor.fetch' AS is_fetch
