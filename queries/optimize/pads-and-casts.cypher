// The result of each pad or cast, with the value that it is made from.
MATCH (result:Value)<-[:DEFINES]-(o:Op)-[:USES {index: 0}]->(source:Value)
WHERE o.name IN ['tf.Pad', 'tf.Cast']
RETURN result.id AS result, source.id AS source
