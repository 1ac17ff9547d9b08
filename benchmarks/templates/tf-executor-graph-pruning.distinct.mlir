func.func @f(%v0: tensor<0x3xf32>) {
  tf_executor.graph {
// repeat 6 ops
    %v<n>, %c<n> = tf_executor.island wraps "tf.Foo"(%v<m>) {layer = "l<n>", n = <n> : i64} : (tensor<<m>x3xf32>) -> tensor<<n>x3xf32>
    %u<n>, %d<n> = tf_executor.island wraps "tf.Abs"(%v<n>) {layer = "u<n>"} : (tensor<<n>x3xf32>) -> tensor<<n>x3xf32>
// end
    tf_executor.fetch %c<n> : !tf_executor.control
  }
  return
}
