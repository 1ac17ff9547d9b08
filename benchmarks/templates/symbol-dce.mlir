// repeat 6 ops
func.func @kept<n>(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Sin"(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func private @unused<n>(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Sin"(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
// end
