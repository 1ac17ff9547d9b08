module attributes {tf.devices = ["/job:a/replica:0/task:0/device:CPU:0", "/job:a/replica:0/task:0/device:TPU_SYSTEM:0", "/job:a/replica:0/task:0/device:TPU:0"]} {
func.func @f(%v0: tensor<2xf32>, %p: tensor<i1>, %size: tensor<i32>) -> tensor<2xf32> {
// repeat 4 ops
  %v<n> = "tf_device.cluster"() ({
    %a = "tf.Sin"(%v<m>) : (tensor<2xf32>) -> tensor<2xf32>
    %c = "tf.Cos"(%a) : (tensor<2xf32>) -> tensor<2xf32>
    tf_device.return %c : tensor<2xf32>
  }) {device_assignment = [], num_cores_per_replica = 1, topology = ""} : () -> tensor<2xf32>
// end
  return %v<n> : tensor<2xf32>
}
}
