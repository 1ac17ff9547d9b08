func.func @f(%v0: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
// repeat 6 ops
  %v<n> = "tf.IfRegion"(%p) <{is_stateless = true}> ({
    %a = "tf.Sin"(%v<m>) : (tensor<f32>) -> tensor<f32>
    %b = "tf.Cos"(%a) : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%b) : (tensor<f32>) -> ()
  }, {
    %c = "tf.Abs"(%v<m>) : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%c) : (tensor<f32>) -> ()
  }) {_else_func_name = "else<n>", _then_func_name = "then<n>"} : (tensor<i1>) -> tensor<f32>
// end
  return %v<n> : tensor<f32>
}
