func.func @f(%v0: tensor<f32>) -> tensor<f32> {
// repeat 2 ops
  %c<n> = "tf.Const"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %v<n> = "tf.Mul"(%v<m>, %c<n>) {device = "/device:GPU:0"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
// end
  return %v<n> : tensor<f32>
}
