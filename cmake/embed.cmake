# Files that become part of a target at build time. Paths are relative to the project's root; a list's may be absolute.

function(generate target mode symbol inputs dependencies)
    set(output "${CMAKE_BINARY_DIR}/generated/${symbol}.c")
    set(script "${PROJECT_SOURCE_DIR}/cmake/generate.cmake")
    list(JOIN inputs "|" joined)
    list(TRANSFORM dependencies PREPEND "${PROJECT_SOURCE_DIR}/" REGEX "^[^/]")
    add_custom_command(
        OUTPUT "${output}"
        COMMAND "${CMAKE_COMMAND}" "-DMODE=${mode}" "-DSYMBOL=${symbol}" "-DINPUTS=${joined}" "-DOUTPUT=${output}"
                "-DROOT=${PROJECT_SOURCE_DIR}" -P "${script}"
        DEPENDS ${dependencies} "${script}"
        VERBATIM)
    set_source_files_properties("${output}" PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
    target_sources(${target} PRIVATE "${output}")
endfunction()

# The files with all that they include in quotes, however deeply.
function(with_includes result)
    set(files ${ARGN})
    foreach(file IN LISTS ARGN)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${file}")
        file(STRINGS "${PROJECT_SOURCE_DIR}/${file}" lines REGEX "^#include \".*/.*\"")
        list(TRANSFORM lines REPLACE "#include \"(.*)\"" "\\1")
        with_includes(included ${lines})
        list(APPEND files ${included})
    endforeach()
    list(REMOVE_DUPLICATES files)
    set(${result} ${files} PARENT_SCOPE)
endfunction()

# const char SYMBOL[]: a kernel's source, whole.
function(embed_source target symbol file)
    with_includes(files ${file})
    generate(${target} source ${symbol} ${file} "${files}")
endfunction()

# const char *const SYMBOL[]: the files' texts, and then NULL.
function(embed_list target symbol)
    generate(${target} list ${symbol} "${ARGN}" "${ARGN}")
endfunction()

# const char SYMBOL[]: a hash of the files and what they include.
function(embed_version target symbol)
    with_includes(files ${ARGN})
    generate(${target} hash ${symbol} "${files}" "${files}")
endfunction()
