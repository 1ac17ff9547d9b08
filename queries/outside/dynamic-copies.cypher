// Each copy to a TPU with a dynamic shape, with the op that holds it and that op's device.
MATCH (o:Op {name: 'tf.TPUCopyWithDynamicShape'}), (holder:Op)
WHERE o.parent = holder.id
RETURN o.id AS op, holder.id AS launch, holder.name = 'tf_device.launch' AS is_launched, holder.device AS device
