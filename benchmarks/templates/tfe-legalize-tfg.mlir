tfg.graph #tf_type.version<producer = 7, min_consumer = 1> {
  %v0, %c0 = Placeholder name("v0") {dtype = f32} : () -> (tensor<*xf32>)
// repeat 1 ops
  %v<n>, %c<n> = Sin(%v<m>) name("v<n>") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
// end
}
