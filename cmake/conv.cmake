# The convolution's reference and solvers.
target_sources(kernels PRIVATE kernels/conv/operator.c kernels/conv/passes.c kernels/conv/sm90_pipeline.c kernels/conv/view.c)
embed_source(kernels reference_source kernels/conv/reference.kernel.c)

# NAME.c with its kernel's source. Its version also covers the files that follow.
function(conv_solver name kernel)
    target_sources(kernels PRIVATE kernels/conv/${name}.c)
    embed_source(kernels ${name}_source kernels/conv/${kernel})
    embed_version(kernels ${name}_version ${every_solver} kernels/conv/view.c kernels/conv/${name}.c
                  kernels/conv/${kernel} ${ARGN})
endfunction()

set(gpu_compilers kernels/device/vendor_cuda.c kernels/device/vendor_hip.c)
set(every_gpu ${gpu_compilers} kernels/conv/passes.c)
conv_solver(cpu_gemm cpu_gemm.kernel.c kernels/device/cpu_compiler.c)
conv_solver(gpu_gemm gpu_gemm.kernel.hip ${every_gpu})
conv_solver(gpu_fma gpu_fma.kernel.hip ${every_gpu})
conv_solver(gpu_direct gpu_direct.kernel.hip ${every_gpu})
conv_solver(gpu_winograd gpu_winograd.kernel.hip ${every_gpu} kernels/conv/gpu_fma.c)
set(sm90 kernels/device/vendor_cuda.c kernels/conv/passes.c kernels/conv/sm90_pipeline.c)
conv_solver(sm90_gemm sm90_gemm.kernel.hip ${sm90})
conv_solver(sm90_pointwise sm90_pointwise.kernel.hip ${sm90})
conv_solver(sm90_stem sm90_stem.kernel.hip ${sm90} kernels/conv/sm90_gemm.c)
conv_solver(sm90_grouped sm90_grouped.kernel.hip ${sm90} kernels/conv/sm90_gemm.c)
