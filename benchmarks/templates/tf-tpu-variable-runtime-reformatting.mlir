func.func @f(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>) {
// repeat 12 ops
  "tf.WhileRegion"() <{is_stateless = false}> ({
    %go = "tf.More"() : () -> tensor<i1>
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
    %c:2 = "tf_device.launch"() <{device = "/CPU:0"}> ({
      %s, %p = "tf._TPUCompileMlir"() <{metadata = "\0A\04\08\01\18\02", mlir_module = ""}> : () -> (tensor<!tf_type.string>, tensor<3x!tf_type.string>)
      tf_device.return %s, %p : tensor<!tf_type.string>, tensor<3x!tf_type.string>
    }) : () -> (tensor<!tf_type.string>, tensor<3x!tf_type.string>)
    tf_device.replicate([%a, %b] as %v: tensor<!tf_type.resource<tensor<f32>>>) {n = 2 : i32, _mirrored_variable_indices = [0], devices = {TPU_REPLICATED_CORE_0 = ["/TPU:0", "/TPU:1"]}} {
      "tf_device.launch"() <{device = "TPU_REPLICATED_CORE_0"}> ({
        "tf.TPUExecuteAndUpdateVariables"(%v, %c#1) <{device_var_reads_indices = [0], device_var_updates_indices = [0]}> : (tensor<!tf_type.resource<tensor<f32>>>, tensor<3x!tf_type.string>) -> ()
        tf_device.return
      }) : () -> ()
      tf_device.return
    }
    "tf.Yield"() : () -> ()
  }) : () -> ()
// end
  return
}
