// The back edge of each loop: what a NextIteration.Source gives comes from the Sink that takes its token.
MATCH (source:Op {name: 'tf_executor.NextIteration.Source'})-[:FEEDS {index: 0}]->(sink:Op {name: 'tf_executor.NextIteration.Sink'})
RETURN source.id AS user, sink.id AS producer
