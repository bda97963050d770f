cmake_minimum_required(VERSION 3.20)
project(shoal VERSION 0.1.0 LANGUAGES C)

option(SHOAL_TESTS "Build the tests" OFF)
option(SHOAL_STRICT "Make warnings errors, and require the HIP headers" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib")

add_compile_definitions(_GNU_SOURCE SHOAL_VERSION="${PROJECT_VERSION}")
# Messages and names are cut to their buffers on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    $<$<C_COMPILER_ID:GNU>:-Wno-format-truncation> $<$<BOOL:${SHOAL_STRICT}>:-Werror>)
include(cmake/sanitize.cmake)
include_directories("${PROJECT_SOURCE_DIR}" core/include)
include(cmake/embed.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.72)
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(PQ REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto>=3)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.36)
pkg_check_modules(HTTP REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.75)
find_package(BZip2 REQUIRED)
find_library(NNG nng REQUIRED)
# Chart.js 3, as one file. It is built into shoal.
if(DEFINED ENV{SHOAL_CHART_JS})
    set(CHART_JS "$ENV{SHOAL_CHART_JS}" CACHE FILEPATH "Chart.js 3's chart.min.js" FORCE)
endif()
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)

# The parts of core/ and perfdb/ that need the C library alone.
add_library(base STATIC
    core/conv.c core/conv_key.c core/device_name.c core/error.c core/hash.c core/likeness.c core/plugin.c
    core/problem.c core/range.c core/reorder.c core/reorder_key.c core/target.c core/type.c
    perfdb/shoal_blocks.c perfdb/shoal_reader.c)

# The rest of them, for the programs.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" core/*.c perfdb/*.c)
get_target_property(base_sources base SOURCES)
list(REMOVE_ITEM sources ${base_sources})
add_library(common STATIC ${sources})
target_link_libraries(common PUBLIC base PkgConfig::GLIB PkgConfig::CJSON PkgConfig::ARCHIVE PkgConfig::SQLITE BZip2::BZip2
                      Threads::Threads ${CMAKE_DL_LIBS} m)

file(GLOB sources CONFIGURE_DEPENDS kernels/*.c kernels/device/*.c)
list(FILTER sources EXCLUDE REGEX "/header_check\\.c$")
add_library(kernels OBJECT ${sources})
target_include_directories(kernels PUBLIC kernels/include)
target_link_libraries(kernels PUBLIC base ${CMAKE_DL_LIBS})
embed_source(kernels shoal_kernel_source kernels/include/shoal_kernel.h)
set(every_solver kernels/include/shoal_kernel.h kernels/include/shoal_plugin.h)
include(cmake/conv.cmake)
include(cmake/reorder.cmake)

file(GLOB sources CONFIGURE_DEPENDS kernels/library/*.c)
add_library(library OBJECT ${sources})
target_include_directories(library PRIVATE kernels/include)
add_library(libshoal SHARED $<TARGET_OBJECTS:library>)
set(symbols "${PROJECT_SOURCE_DIR}/kernels/library/libshoal.map")
set_target_properties(libshoal PROPERTIES OUTPUT_NAME shoal SOVERSION 1 VERSION 1.0.0 LINK_DEPENDS "${symbols}")
target_include_directories(libshoal PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/kernels/include>)
add_library(shoal::shoal ALIAS libshoal)
target_link_libraries(libshoal PRIVATE kernels)
target_link_options(libshoal PRIVATE -Wl,--no-undefined "-Wl,--version-script=${symbols}")

# The vendors' function tables, against each vendor's own headers where those are installed.
find_path(HIP_HEADERS hip/hiprtc.h PATHS /opt/rocm/include)
find_path(CUDA_HEADERS nvrtc.h PATHS /usr/local/cuda/include)
if(SHOAL_STRICT AND NOT HIP_HEADERS)
    message(FATAL_ERROR "SHOAL_STRICT needs the HIP headers (Debian: libamdhip64-dev)")
endif()
foreach(vendor HIP CUDA)
    if(${vendor}_HEADERS AND (SHOAL_TESTS OR SHOAL_STRICT))
        add_library(header_check_${vendor} OBJECT kernels/device/header_check.c)
        target_compile_definitions(header_check_${vendor} PRIVATE CHECK_${vendor} __HIP_PLATFORM_AMD__)
        target_include_directories(header_check_${vendor} SYSTEM PRIVATE "${${vendor}_HEADERS}")
    endif()
endforeach()

file(GLOB search_sources CONFIGURE_DEPENDS agent/search/*.c)
file(GLOB sources CONFIGURE_DEPENDS agent/*.c agent/*/*.c)
list(FILTER sources EXCLUDE REGEX "agent/((cli|replay|try)/[^/]*|[^/]*/[^/]*\\.kernel\\.c)$")
add_library(agent STATIC $<TARGET_OBJECTS:kernels> ${sources})
# Its loops are written for the vectoriser, and must round alike with and without fused multiply-adds.
set_source_files_properties(${search_sources} PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno;-ffp-contract=off")
target_include_directories(agent PUBLIC kernels/include)
target_link_libraries(agent PUBLIC common "${NNG}")
embed_source(agent check_source agent/measure/check.kernel.c)
embed_source(agent timer_source agent/measure/timer.kernel.c)
file(GLOB sources CONFIGURE_DEPENDS agent/cli/*.c agent/replay/*.c agent/try/*.c)
add_executable(shoal-agent ${sources})
target_link_libraries(shoal-agent PRIVATE agent)

include(cmake/coordinator.cmake)
add_subdirectory(examples)
if(NOT SHOAL_SANITIZE)
    include(cmake/install.cmake)
endif()

if(SHOAL_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
