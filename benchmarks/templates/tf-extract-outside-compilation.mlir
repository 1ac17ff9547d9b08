module attributes {tf.devices = ["/job:a/replica:0/task:0/device:CPU:0", "/job:a/replica:0/task:0/device:TPU_SYSTEM:0", "/job:a/replica:0/task:0/device:TPU:0"]} {
func.func @f(%v0: tensor<2xf32>, %p: tensor<i1>) -> tensor<2xf32> {
  %r = "tf_device.cluster"() ({
// repeat 10 ops
    %a<n> = "tf.Sin"(%v<m>) : (tensor<2xf32>) -> tensor<2xf32>
    %b<n> = "tf.Cos"(%a<n>) {_xla_outside_compilation = "0"} : (tensor<2xf32>) -> tensor<2xf32>
    %c<n> = "tf.Neg"(%b<n>) {_xla_outside_compilation = "0"} : (tensor<2xf32>) -> tensor<2xf32>
    %d<n> = "tf.Abs"(%c<n>) : (tensor<2xf32>) -> tensor<2xf32>
    %e<n> = "tf.IfRegion"(%p) <{is_stateless = true}> ({
      %f = "tf.Exp"(%d<n>) {_xla_outside_compilation = "0"} : (tensor<2xf32>) -> tensor<2xf32>
      "tf.Yield"(%f) : (tensor<2xf32>) -> ()
    }, {
      "tf.Yield"(%a<n>) : (tensor<2xf32>) -> ()
    }) : (tensor<i1>) -> tensor<2xf32>
    %g<n> = "tf.Log"(%e<n>) : (tensor<2xf32>) -> tensor<2xf32>
    %v<n> = "tf.Tanh"(%g<n>) : (tensor<2xf32>) -> tensor<2xf32>
// end
    tf_device.return %v<n> : tensor<2xf32>
  }) {device_assignment = [], num_cores_per_replica = 1, topology = ""} : () -> tensor<2xf32>
  return %r : tensor<2xf32>
}
}
