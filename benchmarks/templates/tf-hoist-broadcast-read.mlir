func.func @f(%v0: tensor<f32>, %r: tensor<!tf_type.resource<tensor<f32>>> {tf.device = "/device:CPU:0"}) -> tensor<f32> {
// repeat 4 ops
  %v<n>, %w<n> = tf_device.replicate([%v<m>, %v0] as %each: tensor<f32>) {n = 2 : i32} {
    %a = "tf.ReadVariableOp"(%r) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    %b = "tf.Mul"(%a, %each) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    tf_device.return %b : tensor<f32>
  }
// end
  return %v<n> : tensor<f32>
}
