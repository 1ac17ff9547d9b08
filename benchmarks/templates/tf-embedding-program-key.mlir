func.func @f(%x: tensor<i32>) {
  %key = "tf.Const"() <{value = dense<""> : tensor<3x!tf_type.string>}> : () -> tensor<3x!tf_type.string>
// repeat 6 ops
  %v<n> = "tf_device.launch"() <{device = "/CPU:0"}> ({
    %ids = "tf.Neg"(%x) : (tensor<i32>) -> tensor<i32>
    %splits = "tf.Prepare"(%key, %ids) {mini_batch_splits = ""} : (tensor<3x!tf_type.string>, tensor<i32>) -> tensor<i32>
    %packed = "tf.Pack2"(%key, %splits) {mini_batch_in_csr = ""} : (tensor<3x!tf_type.string>, tensor<i32>) -> tensor<i32>
    %out = "tf.Neg"(%packed) : (tensor<i32>) -> tensor<i32>
    tf_device.return %out : tensor<i32>
  }) : () -> tensor<i32>
// end
  %c:2 = "tf_device.launch"() <{device = "/CPU:0"}> ({
    %s, %p = "tf._TPUCompileMlir"() <{metadata = "\0A\04\08\01\18\02", mlir_module = ""}> : () -> (tensor<!tf_type.string>, tensor<3x!tf_type.string>)
    tf_device.return %s, %p : tensor<!tf_type.string>, tensor<3x!tf_type.string>
  }) : () -> (tensor<!tf_type.string>, tensor<3x!tf_type.string>)
  return
}
