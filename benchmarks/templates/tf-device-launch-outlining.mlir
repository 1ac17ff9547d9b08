func.func @f(%v0: tensor<f32>, %x: tensor<f32>) -> tensor<f32> {
  %out = "tf_device.launch"() <{device = "/device:GPU:0"}> ({
// repeat 1 ops
    %v<n> = "tf.Mul"(%v<m>, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
// end
    tf_device.return %v<n> : tensor<f32>
  }) : () -> tensor<f32>
  return %out : tensor<f32>
}
