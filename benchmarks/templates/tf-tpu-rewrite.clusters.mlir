module attributes {tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"], tf.versions = {producer = 1 : i32}} {
// repeat 100 ops
  func.func private @f<n>(%v0: tensor<8xf32>) -> tensor<8xf32> {
    %v1 = "tf.Neg"(%v0) {step = <n> : i64} : (tensor<8xf32>) -> tensor<8xf32>
    %v2 = "tf.Neg"(%v1) : (tensor<8xf32>) -> tensor<8xf32>
    %v3 = "tf.Neg"(%v2) : (tensor<8xf32>) -> tensor<8xf32>
    %v4 = "tf.Neg"(%v3) : (tensor<8xf32>) -> tensor<8xf32>
    %v5 = "tf.Neg"(%v4) : (tensor<8xf32>) -> tensor<8xf32>
    %v6 = "tf.Neg"(%v5) : (tensor<8xf32>) -> tensor<8xf32>
    %v7 = "tf.Neg"(%v6) : (tensor<8xf32>) -> tensor<8xf32>
    %v8 = "tf.Neg"(%v7) : (tensor<8xf32>) -> tensor<8xf32>
    %v9 = "tf.Neg"(%v8) : (tensor<8xf32>) -> tensor<8xf32>
    %v10 = "tf.Neg"(%v9) : (tensor<8xf32>) -> tensor<8xf32>
    %v11 = "tf.Neg"(%v10) : (tensor<8xf32>) -> tensor<8xf32>
    %v12 = "tf.Neg"(%v11) : (tensor<8xf32>) -> tensor<8xf32>
    %v13 = "tf.Neg"(%v12) : (tensor<8xf32>) -> tensor<8xf32>
    %v14 = "tf.Neg"(%v13) : (tensor<8xf32>) -> tensor<8xf32>
    %v15 = "tf.Neg"(%v14) : (tensor<8xf32>) -> tensor<8xf32>
    %v16 = "tf.Neg"(%v15) : (tensor<8xf32>) -> tensor<8xf32>
    %v17 = "tf.Neg"(%v16) : (tensor<8xf32>) -> tensor<8xf32>
    %v18 = "tf.Neg"(%v17) : (tensor<8xf32>) -> tensor<8xf32>
    %v19 = "tf.Neg"(%v18) : (tensor<8xf32>) -> tensor<8xf32>
    %v20 = "tf.Neg"(%v19) : (tensor<8xf32>) -> tensor<8xf32>
    %v21 = "tf.Neg"(%v20) : (tensor<8xf32>) -> tensor<8xf32>
    %v22 = "tf.Neg"(%v21) : (tensor<8xf32>) -> tensor<8xf32>
    %v23 = "tf.Neg"(%v22) : (tensor<8xf32>) -> tensor<8xf32>
    %v24 = "tf.Neg"(%v23) : (tensor<8xf32>) -> tensor<8xf32>
    %v25 = "tf.Neg"(%v24) : (tensor<8xf32>) -> tensor<8xf32>
    %v26 = "tf.Neg"(%v25) : (tensor<8xf32>) -> tensor<8xf32>
    %v27 = "tf.Neg"(%v26) : (tensor<8xf32>) -> tensor<8xf32>
    %v28 = "tf.Neg"(%v27) : (tensor<8xf32>) -> tensor<8xf32>
    %v29 = "tf.Neg"(%v28) : (tensor<8xf32>) -> tensor<8xf32>
    %v30 = "tf.Neg"(%v29) : (tensor<8xf32>) -> tensor<8xf32>
    %v31 = "tf.Neg"(%v30) : (tensor<8xf32>) -> tensor<8xf32>
    %v32 = "tf.Neg"(%v31) : (tensor<8xf32>) -> tensor<8xf32>
    %v33 = "tf.Neg"(%v32) : (tensor<8xf32>) -> tensor<8xf32>
    %v34 = "tf.Neg"(%v33) : (tensor<8xf32>) -> tensor<8xf32>
    %v35 = "tf.Neg"(%v34) : (tensor<8xf32>) -> tensor<8xf32>
    %v36 = "tf.Neg"(%v35) : (tensor<8xf32>) -> tensor<8xf32>
    %v37 = "tf.Neg"(%v36) : (tensor<8xf32>) -> tensor<8xf32>
    %v38 = "tf.Neg"(%v37) : (tensor<8xf32>) -> tensor<8xf32>
    %v39 = "tf.Neg"(%v38) : (tensor<8xf32>) -> tensor<8xf32>
    %v40 = "tf.Neg"(%v39) : (tensor<8xf32>) -> tensor<8xf32>
    %v41 = "tf.Neg"(%v40) : (tensor<8xf32>) -> tensor<8xf32>
    %v42 = "tf.Neg"(%v41) : (tensor<8xf32>) -> tensor<8xf32>
    %v43 = "tf.Neg"(%v42) : (tensor<8xf32>) -> tensor<8xf32>
    %v44 = "tf.Neg"(%v43) : (tensor<8xf32>) -> tensor<8xf32>
    %v45 = "tf.Neg"(%v44) : (tensor<8xf32>) -> tensor<8xf32>
    %v46 = "tf.Neg"(%v45) : (tensor<8xf32>) -> tensor<8xf32>
    %v47 = "tf.Neg"(%v46) : (tensor<8xf32>) -> tensor<8xf32>
    %v48 = "tf.Neg"(%v47) : (tensor<8xf32>) -> tensor<8xf32>
    %v49 = "tf.Neg"(%v48) : (tensor<8xf32>) -> tensor<8xf32>
    %v50 = "tf.Neg"(%v49) : (tensor<8xf32>) -> tensor<8xf32>
    %v51 = "tf.Neg"(%v50) : (tensor<8xf32>) -> tensor<8xf32>
    %v52 = "tf.Neg"(%v51) : (tensor<8xf32>) -> tensor<8xf32>
    %v53 = "tf.Neg"(%v52) : (tensor<8xf32>) -> tensor<8xf32>
    %v54 = "tf.Neg"(%v53) : (tensor<8xf32>) -> tensor<8xf32>
    %v55 = "tf.Neg"(%v54) : (tensor<8xf32>) -> tensor<8xf32>
    %v56 = "tf.Neg"(%v55) : (tensor<8xf32>) -> tensor<8xf32>
    %v57 = "tf.Neg"(%v56) : (tensor<8xf32>) -> tensor<8xf32>
    %v58 = "tf.Neg"(%v57) : (tensor<8xf32>) -> tensor<8xf32>
    %v59 = "tf.Neg"(%v58) : (tensor<8xf32>) -> tensor<8xf32>
    %v60 = "tf.Neg"(%v59) : (tensor<8xf32>) -> tensor<8xf32>
    %v61 = "tf.Neg"(%v60) : (tensor<8xf32>) -> tensor<8xf32>
    %v62 = "tf.Neg"(%v61) : (tensor<8xf32>) -> tensor<8xf32>
    %v63 = "tf.Neg"(%v62) : (tensor<8xf32>) -> tensor<8xf32>
    %v64 = "tf.Neg"(%v63) : (tensor<8xf32>) -> tensor<8xf32>
    %v65 = "tf.Neg"(%v64) : (tensor<8xf32>) -> tensor<8xf32>
    %v66 = "tf.Neg"(%v65) : (tensor<8xf32>) -> tensor<8xf32>
    %v67 = "tf.Neg"(%v66) : (tensor<8xf32>) -> tensor<8xf32>
    %v68 = "tf.Neg"(%v67) : (tensor<8xf32>) -> tensor<8xf32>
    %v69 = "tf.Neg"(%v68) : (tensor<8xf32>) -> tensor<8xf32>
    %v70 = "tf.Neg"(%v69) : (tensor<8xf32>) -> tensor<8xf32>
    %v71 = "tf.Neg"(%v70) : (tensor<8xf32>) -> tensor<8xf32>
    %v72 = "tf.Neg"(%v71) : (tensor<8xf32>) -> tensor<8xf32>
    %v73 = "tf.Neg"(%v72) : (tensor<8xf32>) -> tensor<8xf32>
    %v74 = "tf.Neg"(%v73) : (tensor<8xf32>) -> tensor<8xf32>
    %v75 = "tf.Neg"(%v74) : (tensor<8xf32>) -> tensor<8xf32>
    %v76 = "tf.Neg"(%v75) : (tensor<8xf32>) -> tensor<8xf32>
    %v77 = "tf.Neg"(%v76) : (tensor<8xf32>) -> tensor<8xf32>
    %v78 = "tf.Neg"(%v77) : (tensor<8xf32>) -> tensor<8xf32>
    %v79 = "tf.Neg"(%v78) : (tensor<8xf32>) -> tensor<8xf32>
    %v80 = "tf.Neg"(%v79) : (tensor<8xf32>) -> tensor<8xf32>
    %v81 = "tf.Neg"(%v80) : (tensor<8xf32>) -> tensor<8xf32>
    %v82 = "tf.Neg"(%v81) : (tensor<8xf32>) -> tensor<8xf32>
    %v83 = "tf.Neg"(%v82) : (tensor<8xf32>) -> tensor<8xf32>
    %v84 = "tf.Neg"(%v83) : (tensor<8xf32>) -> tensor<8xf32>
    %v85 = "tf.Neg"(%v84) : (tensor<8xf32>) -> tensor<8xf32>
    %v86 = "tf.Neg"(%v85) : (tensor<8xf32>) -> tensor<8xf32>
    %v87 = "tf.Neg"(%v86) : (tensor<8xf32>) -> tensor<8xf32>
    %v88 = "tf.Neg"(%v87) : (tensor<8xf32>) -> tensor<8xf32>
    %v89 = "tf.Neg"(%v88) : (tensor<8xf32>) -> tensor<8xf32>
    %v90 = "tf.Neg"(%v89) : (tensor<8xf32>) -> tensor<8xf32>
    %v91 = "tf.Neg"(%v90) : (tensor<8xf32>) -> tensor<8xf32>
    %v92 = "tf.Neg"(%v91) : (tensor<8xf32>) -> tensor<8xf32>
    %v93 = "tf.Neg"(%v92) : (tensor<8xf32>) -> tensor<8xf32>
    %v94 = "tf.Neg"(%v93) : (tensor<8xf32>) -> tensor<8xf32>
    %v95 = "tf.Neg"(%v94) : (tensor<8xf32>) -> tensor<8xf32>
    return %v95 : tensor<8xf32>
  }
  func.func @main<n>(%x: tensor<8xf32>) -> tensor<8xf32> {
    %y = "tf_device.cluster_func"(%x) {func = @f<n>, _replication_info = "c<n>", _xla_compile_device_type = "TPU", num_cores_per_replica = 2, topology = "\0A\04\01\01\01\02\10\01\18\02\22\08\00\00\00\00\00\00\00\01", device_assignment = [0, 0, 0, 0, 0, 0, 0, 1], step_marker_location = "", use_spmd_for_xla_partitioning = true, input_sharding_configuration = ["\08\03\1A\01\02\22\02\00\01"], output_sharding_configuration = ["\08\03\1A\01\02\22\02\00\01"]} : (tensor<8xf32>) -> tensor<8xf32>
    return %y : tensor<8xf32>
  }
// end
}
