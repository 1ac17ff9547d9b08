func.func private @sin(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Sin"(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func private @cos(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Cos"(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func @main(%x0: tensor<f32>) -> tensor<f32> {
// repeat 3 ops
  %c<n> = arith.constant dense<true> : tensor<i1>
  %i<n> = "tf.If"(%c<n>, %x<m>) <{else_branch = @cos, is_stateless = true, then_branch = @sin}> : (tensor<i1>, tensor<f32>) -> tensor<f32>
  %x<n> = "tf.Tanh"(%i<n>) : (tensor<f32>) -> tensor<f32>
// end
  return %x<n> : tensor<f32>
}
