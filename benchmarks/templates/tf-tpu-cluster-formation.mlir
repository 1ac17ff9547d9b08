func.func @f(%x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
  "tf.TPUReplicateMetadata"() {_replication_info = "one", num_replicas = 2} : () -> ()
  %v0 = "tf.TPUReplicatedInput"(%x, %y) : (tensor<f32>, tensor<f32>) -> tensor<f32>
// repeat 4 ops
  %c<n> = "tf.Const"() {_replication_info = "one", _xla_compile_device_type = "TPU", value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %a<n> = "tf.Mul"(%v<m>, %c<n>) {_replication_info = "one", _xla_compile_device_type = "TPU", device = ""} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %b<n> = "tf.Sin"(%a<n>) {_replication_info = "one", _xla_compile_device_type = "TPU", device = ""} : (tensor<f32>) -> tensor<f32>
  %v<n> = "tf.AddV2"(%b<n>, %v<m>) {_replication_info = "one", _xla_compile_device_type = "TPU", device = ""} : (tensor<f32>, tensor<f32>) -> tensor<f32>
// end
  %out:2 = "tf.TPUReplicatedOutput"(%v<n>) : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
  return %out#1 : tensor<f32>
}
