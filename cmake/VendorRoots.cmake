# Sets kw_CUDA_hints and kw_HIP_hints for `find_path`, and kw_vendor_definitions for the library.
set(kw_roots_file "${CMAKE_CURRENT_LIST_DIR}/vendor_roots.txt")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${kw_roots_file}")
foreach(vendor CUDA HIP)
  set(KW_${vendor}_ROOT "" CACHE PATH "A toolkit for ${vendor}, searched before the usual places")
  file(STRINGS "${kw_roots_file}" lines REGEX "^${vendor}_")
  list(TRANSFORM lines REPLACE ".*=\"(.*)\"" "\\1")
  list(JOIN lines " " places)
  list(APPEND kw_vendor_definitions "KW_${vendor}_PLACES=\"${places}\""
       "KW_${vendor}_ROOT=\"${KW_${vendor}_ROOT}\"")
  separate_arguments(places)
  list(TRANSFORM places REPLACE "^[A-Z].*" "ENV;\\0")
  set(kw_${vendor}_hints ${KW_${vendor}_ROOT} ${places})
endforeach()
