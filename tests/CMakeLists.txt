pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

add_library(test_solvers OBJECT plugin/faulty.c plugin/product.c)
target_include_directories(test_solvers PRIVATE ../kernels/include)
embed_source(test_solvers faulty_source tests/plugin/faulty.kernel.c)
add_library(test_plugin MODULE $<TARGET_OBJECTS:test_solvers>)
set_target_properties(test_plugin PROPERTIES PREFIX "")

set(suites verification solvers reference commands files keys messages search targets reorder transposed)
list(TRANSFORM suites REPLACE "(.+)" "unit/\\1.c" OUTPUT_VARIABLE sources)
add_executable(unit-tests unit/main.c unit/rig.c unit/gpu_compilers.c ${sources} $<TARGET_OBJECTS:test_solvers>)
target_link_libraries(unit-tests PRIVATE agent coordinator PkgConfig::CHECK)
foreach(suite IN LISTS suites ITEMS hiprtc nvrtc)
    add_test(NAME ${suite} COMMAND unit-tests)
    set_tests_properties(${suite} PROPERTIES ENVIRONMENT CK_RUN_SUITE=${suite})
endforeach()
set_tests_properties(hiprtc nvrtc PROPERTIES SKIP_REGULAR_EXPRESSION "skipped .* is not installed")

add_executable(load bench/load.c)
target_link_libraries(load PRIVATE common "${NNG}")

add_library(gpu_host MODULE doubles/gpu_host.c doubles/gpu_refusals.c)
set_target_properties(gpu_host PROPERTIES PREFIX "" C_VISIBILITY_PRESET default)
