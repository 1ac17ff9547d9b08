module attributes {tf.devices = ["/job:a/replica:0/task:0/device:CPU:0", "/job:a/replica:0/task:0/device:TPU_SYSTEM:0", "/job:a/replica:0/task:0/device:TPU:0"]} {
func.func @f(%v0: tensor<2xf32>, %p: tensor<i1>, %size: tensor<i32>) -> tensor<2xf32> {
// repeat 5 ops
  %u<n> = "tf_device.launch"() <{device = "TPU_REPLICATED_HOST_0"}> ({
    %a = "tf.Sin"(%v<m>) : (tensor<2xf32>) -> tensor<2xf32>
    %b = "tf.TPUAnnotateTensorsWithDynamicShape"(%a) : (tensor<2xf32>) -> tensor<2xf32>
    tf_device.return %b : tensor<2xf32>
  }) : () -> tensor<2xf32>
  %v<n> = "tf_device.cluster_func"(%u<n>) <{func = @g}> {_replication_info = "c"} : (tensor<2xf32>) -> tensor<2xf32>
// end
  return %v<n> : tensor<2xf32>
}
func.func private @g(%x: tensor<2xf32>) -> tensor<2xf32> {
  return %x : tensor<2xf32>
}
}
