// The operands of calls of cluster functions that a launch returns with the annotation of a dynamic shape.
MATCH (:Op {name: 'tf.TPUAnnotateTensorsWithDynamicShape'})-[:DEFINES]->(:Value)<-[returned:USES]-(ending:Op),
  (launch:Op {name: 'tf_device.launch'})-[:DEFINES]->(v:Value)<-[input:USES]-(o:Op {name: 'tf_device.cluster_func'})
WHERE ending.name = 'tf_device.return' AND ending.parent = launch.id AND returned.index = v.index
RETURN o.id AS op, input.index AS index
