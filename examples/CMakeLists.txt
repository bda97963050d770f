add_executable(network network.c)
target_link_libraries(network PRIVATE libshoal)

# A plug-in needs the headers and its own folder, and no library.
foreach(name gemv nms nonzero)
    add_library(${name} MODULE plugins/${name}.c)
    target_include_directories(${name} PRIVATE plugins ../kernels/include)
    set_target_properties(${name} PROPERTIES PREFIX "")
endforeach()
