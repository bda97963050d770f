# Every build compiles these, so that the linters see them.
add_library(glib_shim OBJECT glib_shim.c)
target_link_libraries(glib_shim PRIVATE PkgConfig::GLIB PkgConfig::CJSON)
add_executable(planted planted.c)
target_link_libraries(planted PRIVATE PkgConfig::GLIB)

if(SHOAL_SANITIZE_THREADS)
    foreach(program shoal shoal-agent unit-tests planted)
        target_sources(${program} PRIVATE $<TARGET_OBJECTS:glib_shim>)
    endforeach()
    # Its functions are chosen for the CPU as the program loads, before the sanitizer has started.
    set_property(SOURCE ../../agent/search/algebra.c TARGET_DIRECTORY agent APPEND PROPERTY COMPILE_OPTIONS
                 -fno-sanitize=thread)
endif()
