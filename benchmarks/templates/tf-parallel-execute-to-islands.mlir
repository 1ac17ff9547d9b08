func.func @f(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %out = tf_executor.graph {
    %v0, %c0 = tf_executor.island wraps "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
// repeat 7 ops
    %v<n>, %w<n>, %c<n> = tf_executor.island wraps "tf_device.parallel_execute"() ({
      %a = "tf.Sin"(%v<m>) : (tensor<f32>) -> tensor<f32>
      tf_device.return %a : tensor<f32>
    }, {
      %b = "tf.Cos"(%v<m>) : (tensor<f32>) -> tensor<f32>
      tf_device.return %b : tensor<f32>
    }) : () -> (tensor<f32>, tensor<f32>)
// end
    tf_executor.fetch %v<n> : tensor<f32>
  }
  return %out : tensor<f32>
}
