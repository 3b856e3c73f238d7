# kw_embed(TARGET FUNCTION FILE...) compiles files into TARGET. It defines
# `std::span<const kw::EmbeddedFile> kw::FUNCTION()`, whose names are relative to the calling folder.
if(CMAKE_SCRIPT_MODE_FILE)
  set(entries "")
  foreach(name IN LISTS FILES)
    cmake_path(ABSOLUTE_PATH name BASE_DIRECTORY "${BASE}" OUTPUT_VARIABLE path)
    cmake_path(RELATIVE_PATH path BASE_DIRECTORY "${BASE}" OUTPUT_VARIABLE name)
    file(READ "${path}" digits HEX)
    file(SIZE "${path}" size)
    string(REGEX REPLACE ".." "\\\\x\\0" escaped "${digits}")
    string(APPEND entries "      {\"${name}\", {\"${escaped}\", ${size}}},\n")
  endforeach()
  file(WRITE "${OUTPUT}"
       "#include <span>\n\n#include \"support/embedded_file.h\"\n\nnamespace kw {\n\n"
       "std::span<const EmbeddedFile> ${FUNCTION}() {\n"
       "  static const EmbeddedFile kFiles[] = {\n${entries}  };\n  return kFiles;\n}\n\n}\n")
  return()
endif()

function(kw_embed target function)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${function}.cc")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DBASE=${CMAKE_CURRENT_SOURCE_DIR}" "-DFILES=${ARGN}"
            "-DFUNCTION=${function}" "-DOUTPUT=${output}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${ARGN} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()
