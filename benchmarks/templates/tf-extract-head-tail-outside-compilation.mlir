module attributes {tf.devices = ["/job:a/replica:0/task:0/device:CPU:0", "/job:a/replica:0/task:0/device:TPU_SYSTEM:0", "/job:a/replica:0/task:0/device:TPU:0"]} {
func.func @f(%v0: tensor<2xf32>, %p: tensor<i1>) -> tensor<2xf32> {
  %r = "tf_device.cluster"() ({
    %h0 = "tf.Sin"(%v0) {_xla_outside_compilation = "0"} : (tensor<2xf32>) -> tensor<2xf32>
    %d0 = "tf.Sin"(%v0) : (tensor<2xf32>) -> tensor<2xf32>
    %t0 = "tf.Sin"(%d0) {_xla_outside_compilation = "0"} : (tensor<2xf32>) -> tensor<2xf32>
// repeat 3 ops
    %h<n> = "tf.Sin"(%h<m>) {_xla_outside_compilation = "0"} : (tensor<2xf32>) -> tensor<2xf32>
    %d<n> = "tf.AddV2"(%d<m>, %h<n>) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    %t<n> = "tf.AddV2"(%t<m>, %d<n>) {_xla_outside_compilation = "0"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
// end
    tf_device.return %t<n> : tensor<2xf32>
  }) {device_assignment = [], num_cores_per_replica = 1, topology = ""} : () -> tensor<2xf32>
  return %r : tensor<2xf32>
}
}
