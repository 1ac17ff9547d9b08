func.func @f(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %out = tf_executor.graph {
    %v0, %c0 = tf_executor.island wraps "tf.PartitionedCall"(%x) <{config = "", config_proto = "", executor_type = "", f = @_tpu_v1_compat_outlined::@part}> : (tensor<f32>) -> tensor<f32>
    tf_executor.fetch %v0 : tensor<f32>
  }
  return %out : tensor<f32>
}
module @_tpu_v1_compat_outlined {
func.func nested @part(%v0: tensor<f32>) -> tensor<f32> {
// repeat 1 ops
  %v<n> = "tf.Sin"(%v<m>) : (tensor<f32>) -> tensor<f32>
// end
  return %v<n> : tensor<f32>
}
}
