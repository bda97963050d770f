# Every build compiles these, so that the linters see them.
add_library(glib_shim OBJECT glib_shim.c)
target_link_libraries(glib_shim PRIVATE PkgConfig::GLIB PkgConfig::CJSON)
add_executable(planted planted.c)
target_link_libraries(planted PRIVATE PkgConfig::GLIB)

if(SHOAL_SANITIZE_THREADS)
    foreach(program shoal shoal-agent unit-tests planted)
        target_sources(${program} PRIVATE $<TARGET_OBJECTS:glib_shim>)
    endforeach()
    # GLib's header is a third of an unoptimised build's time.
    foreach(target agent common coordinator unit-tests)
        target_precompile_headers(${target} PRIVATE <glib.h>)
    endforeach()
    file(GLOB search_sources ../../agent/search/*.c)
    set_source_files_properties(${search_sources} TARGET_DIRECTORY agent PROPERTIES COMPILE_OPTIONS "") # not -O3
    # Its functions are chosen for the CPU as the program loads, before the sanitizer has started.
    set_source_files_properties(../../agent/search/algebra.c TARGET_DIRECTORY agent
                                PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread SKIP_PRECOMPILE_HEADERS ON)
endif()
