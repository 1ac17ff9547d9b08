func.func @f(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %out = tf_executor.graph {
    %v0, %c0 = tf_executor.island wraps "tf.Neg"(%x) {device = "/device:TPU:0"} : (tensor<f32>) -> tensor<f32>
// repeat 3 ops
    %v<n>, %v_done<n> = tf_executor.island wraps "tf.Identity"(%v<m>) : (tensor<f32>) -> tensor<f32>
// end
    tf_executor.fetch %v<n> : tensor<f32>
  }
  return %out : tensor<f32>
}
