func.func @main(%it: tensor<!tf_type.resource>, %w: tensor<3x3x3x8xf32>, %k: tensor<3x3x8x8xf32>) -> tensor<2x4x4x8xf32> {
  %image = "tf.IteratorGetNext"(%it) {device = "/device:CPU:0"} : (tensor<!tf_type.resource>) -> tensor<2x8x8x3xf32>
  %0 = "tf_device.cluster_func"(%image, %w, %k) <{func = @device}> : (tensor<2x8x8x3xf32>, tensor<3x3x3x8xf32>, tensor<3x3x8x8xf32>) -> tensor<2x4x4x8xf32>
  return %0 : tensor<2x4x4x8xf32>
}
func.func private @device(%image: tensor<2x8x8x3xf32>, %w: tensor<3x3x3x8xf32>, %k: tensor<3x3x8x8xf32>) -> tensor<2x4x4x8xf32> {
  %around = "tf.Const"() <{value = dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi32>}> : () -> tensor<4x2xi32>
  %padded = "tf.Pad"(%image, %around) : (tensor<2x8x8x3xf32>, tensor<4x2xi32>) -> tensor<2x10x10x3xf32>
  %x0 = "tf.Conv2D"(%padded, %w) <{padding = "VALID", strides = [1, 2, 2, 1]}> : (tensor<2x10x10x3xf32>, tensor<3x3x3x8xf32>) -> tensor<2x4x4x8xf32>
// repeat 2 ops
  %c<n> = "tf.Conv2D"(%x<m>, %k) <{padding = "SAME", strides = [1, 1, 1, 1]}> : (tensor<2x4x4x8xf32>, tensor<3x3x8x8xf32>) -> tensor<2x4x4x8xf32>
  %x<n> = "tf.Relu"(%c<n>) : (tensor<2x4x4x8xf32>) -> tensor<2x4x4x8xf32>
// end
  return %x<n> : tensor<2x4x4x8xf32>
}
