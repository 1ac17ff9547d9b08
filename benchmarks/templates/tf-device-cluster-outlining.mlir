func.func @f(%v0: tensor<f32>, %x: tensor<f32>) -> tensor<f32> {
  %out = "tf_device.cluster"() ({
// repeat 1 ops
    %v<n> = "tf.Mul"(%v<m>, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
// end
    tf_device.return %v<n> : tensor<f32>
  }) : () -> tensor<f32>
  return %out : tensor<f32>
}
