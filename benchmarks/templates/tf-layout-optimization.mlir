// flag: tf-layout-optimization=force-data-format=NCHW
func.func @main(%x0: tensor<1x4x4x8xf32>, %k: tensor<3x3x8x8xf32>, %v: tensor<8xf32>) -> tensor<1x4x4x8xf32> {
// repeat 3 ops
  %c<n> = "tf.Conv2D"(%x<m>, %k) <{padding = "SAME", strides = [1, 1, 1, 1]}> : (tensor<1x4x4x8xf32>, tensor<3x3x8x8xf32>) -> tensor<1x4x4x8xf32>
  %n<n>:6 = "tf.FusedBatchNormV3"(%c<n>, %v, %v, %v, %v) <{is_training = false}> : (tensor<1x4x4x8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) -> (tensor<1x4x4x8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>)
  %x<n> = "tf.Relu"(%n<n>#0) : (tensor<1x4x4x8xf32>) -> tensor<1x4x4x8xf32>
// end
  return %x<n> : tensor<1x4x4x8xf32>
}
