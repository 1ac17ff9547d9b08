func.func private @g(%x: tensor<f32>) -> tensor<f32> {
  return %x : tensor<f32>
}
func.func @f(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>) {
// repeat 4 ops
  %v<n> = "tf.TPUPartitionedInputV2"(%a, %b) {_XlaSharding = "", partition_dims = []} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>) -> tensor<!tf_type.resource<tensor<f32>>>
  %old<n> = "tf.ReadVariableOp"(%v<n>) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %new<n> = "tf_device.cluster_func"(%old<n>) {func = @g, use_spmd_for_xla_partitioning = true} : (tensor<f32>) -> tensor<f32>
  "tf.AssignVariableOp"(%v<n>, %new<n>) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
// end
  return
}
