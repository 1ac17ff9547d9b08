func.func @f(%x: tensor<*xf32>, %p: tensor<i1>) -> tensor<*xf32> {
  %out = tf_executor.graph {
    %v0, %c0 = tf_executor.island wraps "tf.Neg"(%x) : (tensor<*xf32>) -> tensor<*xf32>
// repeat 9 ops
    %a<n>, %a_done<n> = tf_executor.island wraps "tf.Sin"(%v<m>) {_class = ["loc:@a"]} : (tensor<*xf32>) -> tensor<*xf32>
    %d<n>, %d_done<n> = tf_executor.island wraps "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %v<n>, %c<n> = tf_executor.island wraps "tf.Split"(%d<n>, %a<n>) : (tensor<i32>, tensor<*xf32>) -> tensor<*xf32>
// end
    tf_executor.fetch %v<n> : tensor<*xf32>
  }
  return %out : tensor<*xf32>
}
