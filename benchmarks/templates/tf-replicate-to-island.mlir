func.func @f(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %out = tf_executor.graph {
    %v0, %c0 = tf_executor.island wraps "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
// repeat 6 ops
    %v<n>, %w<n>, %c<n> = tf_executor.island wraps "tf_device.replicate"(%v<m>, %x) <{n = 2 : i32, operandSegmentSizes = array<i32: 2, 0>}> ({
    ^bb0(%each: tensor<f32>):
      %a = "tf.Sin"(%each) : (tensor<f32>) -> tensor<f32>
      %b = "tf.Cos"(%a) : (tensor<f32>) -> tensor<f32>
      tf_device.return %b : tensor<f32>
    }) : (tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
// end
    tf_executor.fetch %v<n> : tensor<f32>
  }
  return %out : tensor<f32>
}
