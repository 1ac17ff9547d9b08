func.func @main(%x0: tensor<f32>) -> tensor<f32> {
// repeat 4 ops
  %h<n> = "tf.VarHandleOp"() <{container = "", shared_name = "v<n>"}> : () -> tensor<!tf_type.resource<tensor<f32>>>
  %r<n> = "tf.ReadVariableOp"(%h<n>) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %x<n> = "tf.AddV2"(%x<m>, %r<n>) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  "tf.AssignVariableOp"(%h<n>, %x<n>) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
// end
  return %x<n> : tensor<f32>
}
