module attributes {tf.devices = ["/job:a/replica:0/task:0/device:TPU:0", "/job:a/replica:0/task:0/device:TPU:1"]} {
func.func @f(%v0: tensor<f32>, %p: tensor<i1>, %i: tensor<0xi32>, %w: tensor<0xf32>, %m: tensor<!tf_type.string>) -> tensor<f32> {
// repeat 2 ops
  "tf.EnqueueTPUEmbeddingArbitraryTensorBatch"(%i, %i, %w, %m) {_xla_replica_id = 3, device_ordinal = -1} : (tensor<0xi32>, tensor<0xi32>, tensor<0xf32>, tensor<!tf_type.string>) -> ()
  %v<n> = "tf.Sin"(%v<m>) : (tensor<f32>) -> tensor<f32>
// end
  return %v<n> : tensor<f32>
}
}
