func.func @f(%v0: tensor<f32>, %w0: tensor<f32>) -> tensor<f32> {
// repeat 6 ops
  "tf.TPUReplicateMetadata"() {_replication_info = "c<n>", num_replicas = 2} : () -> ()
  %in<n> = "tf.TPUReplicatedInput"(%v<m>, %w<m>) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %a<n> = "tf.Sin"(%in<n>) {_replication_info = "c<n>", _xla_compile_device_type = "TPU"} : (tensor<f32>) -> tensor<f32>
  %v<n>, %u<n> = "tf.TPUReplicatedOutput"(%a<n>) : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
  %b<n> = "tf.Cos"(%a<n>) {_replication_info = "c<n>", _xla_compile_device_type = "TPU"} : (tensor<f32>) -> tensor<f32>
  %w<n> = "tf.Mul"(%b<n>, %u<n>) : (tensor<f32>, tensor<f32>) -> tensor<f32>
// end
  return %w<n> : tensor<f32>
}
