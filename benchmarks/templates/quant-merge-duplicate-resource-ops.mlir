func.func @main() {
  tf_executor.graph {
    %c0 = tf_executor.island wraps "tf.NoOp"() : () -> ()
// repeat 9 ops
    %a<n>:2 = tf_executor.island wraps "tf.VarHandleOp"() <{container = "", shared_name = "v<n>"}> : () -> tensor<!tf_type.resource<tensor<f32>>>
    %b<n>:2 = tf_executor.island wraps "tf.VarHandleOp"() <{container = "", shared_name = "v<n>"}> : () -> tensor<!tf_type.resource<tensor<f32>>>
    %r<n>, %c<n> = tf_executor.island(%c<m>) wraps "tf.ReadVariableOp"(%b<n>#0) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
// end
    tf_executor.fetch %c<n> : !tf_executor.control
  }
  return
}
