module attributes {tf_saved_model.semantics} {
func.func @main() attributes {tf_saved_model.exported_names = ["main"]} {
  tf_executor.graph {
    %c0 = tf_executor.island wraps "tf.NoOp"() : () -> ()
    tf_executor.fetch %c0 : !tf_executor.control
  }
  return
}
func.func private @tf_quant__save(%prefix: tensor<!tf_type.string>) {
  tf_executor.graph {
    %c0 = tf_executor.island wraps "tf.NoOp"() : () -> ()
// repeat 6 ops
    %a<n>:2 = tf_executor.island wraps "tf.VarHandleOp"() <{container = "", shared_name = "v<n>"}> : () -> tensor<!tf_type.resource<tensor<f32>>>
    %r<n>, %c<n> = tf_executor.island(%c<m>) wraps "tf.ReadVariableOp"(%a<n>#0) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
// end
    tf_executor.fetch %c<n> : !tf_executor.control
  }
  return
}
}
