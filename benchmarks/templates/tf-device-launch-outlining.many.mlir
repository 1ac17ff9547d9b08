func.func @f(%v0: tensor<f32>, %x: tensor<f32>) -> tensor<f32> {
// repeat 4 ops
  %v<n> = "tf_device.launch"() <{device = "/device:GPU:0"}> ({
    %a = "tf.Sin"(%v<m>) : (tensor<f32>) -> tensor<f32>
    %b = "tf.Mul"(%a, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    tf_device.return %b : tensor<f32>
  }) : () -> tensor<f32>
// end
  return %v<n> : tensor<f32>
}
