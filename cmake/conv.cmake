# The convolution's reference and solvers.
target_sources(kernels PRIVATE kernels/conv/operator.c kernels/conv/view.c)
embed_source(kernels reference_source kernels/conv/reference.kernel.c)

# NAME.c with its kernel's source. Its version also covers the files that follow.
function(conv_solver name kernel)
    target_sources(kernels PRIVATE kernels/conv/${name}.c)
    embed_source(kernels ${name}_source kernels/conv/${kernel})
    embed_version(kernels ${name}_version ${every_solver} kernels/conv/view.c kernels/conv/${name}.c
                  kernels/conv/${kernel} ${ARGN})
endfunction()

set(gpu_compilers kernels/device/vendor_cuda.c kernels/device/vendor_hip.c)
conv_solver(cpu_gemm cpu_gemm.kernel.c kernels/device/cpu_compiler.c)
conv_solver(gpu_gemm gpu_gemm.kernel.hip ${gpu_compilers})
