module attributes {tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"], tf.versions = {producer = 1 : i32}} {
  func.func private @f(%v0: tensor<8xf32>) -> tensor<8xf32> {
// repeat 2 ops
    %c<n> = "tf.Const"() <{value = dense<2.000000e+00> : tensor<8xf32>}> : () -> tensor<8xf32>
    %v<n> = "tf.Mul"(%v<m>, %c<n>) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
// end
    return %v<n> : tensor<8xf32>
  }
  func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
    %y = "tf_device.cluster_func"(%x) {func = @f, _replication_info = "c<n>", _xla_compile_device_type = "TPU", num_cores_per_replica = 2, topology = "\0A\04\01\01\01\02\10\01\18\02\22\08\00\00\00\00\00\00\00\01", device_assignment = [0, 0, 0, 0, 0, 0, 0, 1], step_marker_location = "", use_spmd_for_xla_partitioning = true, input_sharding_configuration = ["\08\03\1A\01\02\22\02\00\01"], output_sharding_configuration = ["\08\03\1A\01\02\22\02\00\01"]} : (tensor<8xf32>) -> tensor<8xf32>
    return %y : tensor<8xf32>
  }
}
