func.func @main(%r: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  tf_executor.graph {
    %w:2, %c = tf_executor.island wraps "tf.While"(%r, %x) <{body = @body, cond = @cond, is_stateless = false}> : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>)
    tf_executor.fetch %c : !tf_executor.control
  }
  return
}
func.func @cond(%r: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) -> tensor<i1> {
  %out = tf_executor.graph {
    %a, %c = tf_executor.island wraps "tf.Less"(%x, %x) : (tensor<f32>, tensor<f32>) -> tensor<i1>
    tf_executor.fetch %a : tensor<i1>
  }
  return %out : tensor<i1>
}
func.func @body(%r: tensor<!tf_type.resource<tensor<f32>>>, %v0: tensor<f32>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) {
  %out:2 = tf_executor.graph {
    %c0 = tf_executor.island wraps "tf.AssignVariableOp"(%r, %v0) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
// repeat 6 ops
    %v<n>, %v_done<n> = tf_executor.island wraps "tf.Sin"(%v<m>) : (tensor<f32>) -> tensor<f32>
    %c<n> = tf_executor.island(%c<m>) wraps "tf.AssignVariableOp"(%r, %v<n>) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
// end
    tf_executor.fetch %r, %v<n>, %c<n> : tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>, !tf_executor.control
  }
  return %out#0, %out#1 : tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>
}
