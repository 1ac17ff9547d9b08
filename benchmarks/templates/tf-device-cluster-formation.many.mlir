func.func @f(%v0: tensor<f32>) -> tensor<f32> {
// repeat 5 ops
  %a<n> = "tf.Sin"(%v<m>) {device = "/device:GPU:0"} : (tensor<f32>) -> tensor<f32>
  %h<n> = "tf.Neg"(%a<n>) : (tensor<f32>) -> tensor<f32>
  %b<n> = "tf.Cos"(%a<n>) {device = "/device:GPU:0"} : (tensor<f32>) -> tensor<f32>
  %c<n> = "tf.Mul"(%b<n>, %h<n>) {device = "/device:GPU:1"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %v<n> = "tf.AddV2"(%c<n>, %v0) {device = "/device:GPU:1"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
// end
  return %v<n> : tensor<f32>
}
