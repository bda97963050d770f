pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

add_library(test_solvers OBJECT plugin/faulty.c plugin/product.c)
target_include_directories(test_solvers PRIVATE ../kernels/include)
embed_source(test_solvers faulty_source tests/plugin/faulty.kernel.c)
add_library(test_plugin MODULE $<TARGET_OBJECTS:test_solvers>)
set_target_properties(test_plugin PROPERTIES PREFIX "")

set(suites properties verification solvers reference commands files keys messages search smart timing targets reorder
           transposed)
list(TRANSFORM suites REPLACE "(.+)" "unit/\\1.c" OUTPUT_VARIABLE sources)
add_executable(unit-tests unit/main.c unit/rig.c unit/random_case.c unit/random_problem.c unit/gpu_compilers.c
               unit/landscape.c unit/shim.c ${sources} $<TARGET_OBJECTS:test_solvers>)
target_link_libraries(unit-tests PRIVATE agent coordinator PkgConfig::CHECK)
find_program(LLVM_OBJDUMP NAMES llvm-objdump-15 llvm-objdump)
get_filename_component(llvm_tools "${LLVM_OBJDUMP}" REALPATH)
get_filename_component(llvm_tools "${llvm_tools}" DIRECTORY)
set_source_files_properties(unit/gpu_compilers.c PROPERTIES COMPILE_DEFINITIONS LLVM_TOOLS="${llvm_tools}")
foreach(suite IN LISTS suites ITEMS hiprtc nvrtc)
    add_test(NAME ${suite} COMMAND unit-tests)
    set_tests_properties(${suite} PROPERTIES ENVIRONMENT CK_RUN_SUITE=${suite})
endforeach()
set_tests_properties(hiprtc nvrtc PROPERTIES SKIP_REGULAR_EXPRESSION "skipped .* is not installed")

add_executable(load bench/load.c)
target_link_libraries(load PRIVATE common "${NNG}")

add_library(gpu_host MODULE doubles/gpu_host.c doubles/gpu_refusals.c)
set_target_properties(gpu_host PROPERTIES PREFIX "" C_VISIBILITY_PRESET default)

add_library(throttle MODULE doubles/throttle.c)
set_target_properties(throttle PROPERTIES PREFIX "" C_VISIBILITY_PRESET default)
target_compile_options(throttle PRIVATE -fno-sanitize=all)
target_link_options(throttle PRIVATE -fno-sanitize=all)

# The stand-in for HIP, which lib/hip/ offers under HIP's names. Clang has _Float16 on x86-64 since version 15.
find_program(SHIM_CLANG NAMES clang++-15 clang++-16 clang++-17 clang++-18 clang++-19 clang++-20)
if(SHIM_CLANG AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    add_library(hip_stand_in SHARED doubles/gpu_refusals.c doubles/hip/compiler.c doubles/hip/fibers.c
                doubles/hip/memory.c doubles/hip/modules.c doubles/hip/runtime.c doubles/hip/waves.c)
    embed_source(hip_stand_in shim_prelude tests/doubles/hip/prelude.hip)
    set_target_properties(hip_stand_in PROPERTIES C_VISIBILITY_PRESET default)
    target_compile_definitions(hip_stand_in PRIVATE SHIM_CLANG="${SHIM_CLANG}")
    # The sanitizers cannot follow a switch of stacks.
    target_compile_options(hip_stand_in PRIVATE -fno-sanitize=all -fcf-protection=none)
    target_link_options(hip_stand_in PRIVATE -Wl,-Bsymbolic-functions)
    target_link_libraries(hip_stand_in PRIVATE PkgConfig::GLIB ${CMAKE_DL_LIBS})
    file(MAKE_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/hip")
    foreach(name libamdhip64.so.6 libhiprtc.so.6)
        file(CREATE_LINK ../libhip_stand_in.so "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/hip/${name}" SYMBOLIC)
    endforeach()
    function(add_hip_test suite architecture)
        add_test(NAME ${suite}_${architecture} COMMAND unit-tests)
        set_property(TEST ${suite}_${architecture} PROPERTY ENVIRONMENT CK_RUN_SUITE=${suite} SHOAL_TEST_DEVICE=hip:0
                     SHOAL_TEST_ARCHITECTURE=${architecture} "LD_LIBRARY_PATH=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/hip")
    endfunction()
    add_hip_test(shim gfx90a)
    add_hip_test(properties gfx90a)
    add_hip_test(properties gfx1030)
elseif(SHOAL_STRICT)
    message(FATAL_ERROR "SHOAL_STRICT needs x86-64 and Clang 15 or later for the stand-in for HIP (Debian: clang-15)")
endif()
