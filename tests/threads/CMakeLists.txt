# Every build compiles these, so that the linters see them.
add_library(glib_shim OBJECT glib_shim.c)
target_link_libraries(glib_shim PRIVATE PkgConfig::GLIB PkgConfig::CJSON)
add_executable(planted planted.c)
target_link_libraries(planted PRIVATE PkgConfig::GLIB)

if(SHOAL_SANITIZE_THREADS)
    foreach(program shoal shoal-agent unit-tests planted)
        target_sources(${program} PRIVATE $<TARGET_OBJECTS:glib_shim>)
    endforeach()
endif()
