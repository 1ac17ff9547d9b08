func.func private @f0(%x: tensor<f32>) -> tensor<f32> {
  return %x : tensor<f32>
}
// repeat 5 ops
func.func private @f<n>(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Sin"(%x) {_replication_info = "one", _xla_compile_device_type = "TPU", device = "/device:TPU:0"} : (tensor<f32>) -> tensor<f32>
  %1 = "tf.Cos"(%0) {_class = ["loc:@v"], device = "/device:TPU_REPLICATED_CORE:0"} : (tensor<f32>) -> tensor<f32>
  %2 = func.call @f<m>(%1) : (tensor<f32>) -> tensor<f32>
  return %2 : tensor<f32>
}
// end
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %out = "tf_device.cluster"() ({
    %0 = func.call @f<n>(%x) : (tensor<f32>) -> tensor<f32>
    tf_device.return %0 : tensor<f32>
  }) : () -> tensor<f32>
  return %out : tensor<f32>
}
