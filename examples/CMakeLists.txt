# Shoal's own build has this folder in it. A copy builds against an installed Shoal.
if(NOT TARGET shoal::shoal)
    cmake_minimum_required(VERSION 3.20)
    project(shoal_examples LANGUAGES C)
    find_package(shoal REQUIRED)
endif()

add_executable(network network.c)
target_link_libraries(network PRIVATE shoal::shoal)

# A plug-in needs the headers and its own folder, and no library.
foreach(name gemv nms nonzero)
    add_library(${name} MODULE plugins/${name}.c)
    target_include_directories(${name} PRIVATE plugins $<TARGET_PROPERTY:shoal::shoal,INTERFACE_INCLUDE_DIRECTORIES>)
    set_target_properties(${name} PROPERTIES PREFIX "")
endforeach()
