// repeat 8 ops
func.func @f<n>(%read: tensor<!tf_type.resource<tensor<f32>>>, %written: tensor<!tf_type.resource<tensor<f32>>>) {
  %0 = "tf.ReadVariableOp"(%read) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %1:2 = "tf_device.cluster_func"(%0) {func = @g<n>} : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
  "tf.AssignVariableOp"(%read, %1#0) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  "tf.AssignVariableOp"(%written, %1#1) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  return
}
func.func private @g<n>(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  return %x, %x : tensor<f32>, tensor<f32>
}
// end
