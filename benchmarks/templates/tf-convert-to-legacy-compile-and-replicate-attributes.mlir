func.func @f(%v0: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
// repeat 1 ops
  %v<n> = "tf.Sin"(%v<m>) {_replication_info = "one", _xla_compile_device_type = "TPU"} : (tensor<f32>) -> tensor<f32>
// end
  return %v<n> : tensor<f32>
}
