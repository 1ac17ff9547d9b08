func.func @main(%x0: tensor<1x4x4x8xf32>) -> tensor<1x4x4x8xf32> {
  %to = "tf.Const"() <{value = dense<[0, 3, 1, 2]> : tensor<4xi32>}> : () -> tensor<4xi32>
  %back = "tf.Const"() <{value = dense<[0, 2, 3, 1]> : tensor<4xi32>}> : () -> tensor<4xi32>
// repeat 4 ops
  %t<n> = "tf.Transpose"(%x<m>, %to) : (tensor<1x4x4x8xf32>, tensor<4xi32>) -> tensor<1x8x4x4xf32>
  %r<n> = "tf.Relu"(%t<n>) : (tensor<1x8x4x4xf32>) -> tensor<1x8x4x4xf32>
  %b<n> = "tf.Transpose"(%r<n>, %back) : (tensor<1x8x4x4xf32>, tensor<4xi32>) -> tensor<1x4x4x8xf32>
  %x<n> = "tf.Sin"(%b<n>) : (tensor<1x4x4x8xf32>) -> tensor<1x4x4x8xf32>
// end
  return %x<n> : tensor<1x4x4x8xf32>
}
