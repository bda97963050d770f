# The reorder's reference and solvers, and the transposing wrapper. It follows conv.cmake, which sets gpu_compilers.
set(reorder kernels/reorder)
set(reorder_shapes ${every_solver} core/reorder.c ${reorder}/shape.c)
set(reorder_cpu ${reorder}/cpu.c ${reorder}/cpu.kernel.c kernels/device/cpu_compiler.c)
set(gpu_reorder ${reorder}/gpu_reorder.c ${reorder}/gpu_reorder.kernel.hip ${gpu_compilers})
set(gpu_transpose ${reorder}/gpu_transpose.c ${reorder}/tiling.c ${reorder}/gpu_transpose.kernel.hip ${gpu_compilers})

foreach(name cpu gpu_reorder gpu_transpose operator shape tiling transposed)
    target_sources(kernels PRIVATE ${reorder}/${name}.c)
endforeach()
embed_source(kernels reorder_reference_source ${reorder}/reference.kernel.c)
embed_source(kernels reorder_cpu_source ${reorder}/cpu.kernel.c)
embed_source(kernels gpu_reorder_source ${reorder}/gpu_reorder.kernel.hip)
embed_source(kernels gpu_transpose_source ${reorder}/gpu_transpose.kernel.hip)
foreach(name reorder_cpu gpu_reorder gpu_transpose)
    embed_version(kernels ${name}_version ${reorder_shapes} ${${name}})
endforeach()
embed_version(kernels transposed_version ${reorder}/transposed.c kernels/include/shoal_transposed.h ${reorder_shapes}
              ${reorder_cpu} ${gpu_reorder} ${gpu_transpose})
