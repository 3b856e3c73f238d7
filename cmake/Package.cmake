# What `cmake --install` and CPack give. The result can be moved: it holds no absolute path.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(kw_config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/kernwright")
file(RELATIVE_PATH kw_bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_property(TARGET kernwright_tool PROPERTY INSTALL_RPATH "$ORIGIN/${kw_bin_to_lib}")
set_property(TARGET kernwright_tool PROPERTY EXPORT_NAME tool)
set_property(TARGET kernwright_bench_main PROPERTY EXPORT_NAME bench_main)

# The wheel has the components `runtime` and `python`.
install(TARGETS kernwright kernwright_bench_main kernwright_tool EXPORT kernwright-targets
        RUNTIME COMPONENT runtime
        LIBRARY COMPONENT runtime NAMELINK_COMPONENT Unspecified
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(TARGETS kernwright_worker RUNTIME DESTINATION "${CMAKE_INSTALL_LIBDIR}" COMPONENT runtime)
if(TARGET kw_python)
  # The prefix is then the package's folder.
  set_property(TARGET kw_python PROPERTY INSTALL_RPATH "$ORIGIN/${CMAKE_INSTALL_LIBDIR}")
  install(TARGETS kw_python LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
endif()
if(kw_toolchain)
  # There is no static libgomp that a shared library can hold. In a folder of its own, it cannot
  # replace the system's.
  file(REAL_PATH "${kw_toolchain}/new/lib/libgomp.so.1" kw_gomp)
  install(FILES "${kw_gomp}" RENAME libgomp.so.1
          DESTINATION "${CMAKE_INSTALL_LIBDIR}/kernwright/openmp" COMPONENT runtime)
  set_property(TARGET kernwright PROPERTY INSTALL_RPATH "$ORIGIN/kernwright/openmp")
  install(DIRECTORY "${kw_toolchain}/licenses/" "${kw_toolchain}/new/share/licenses/gcc-libs"
          DESTINATION "${CMAKE_INSTALL_DATADIR}/licenses/kernwright" COMPONENT runtime)
endif()
install(DIRECTORY include/kernwright TYPE INCLUDE)
install(FILES tools/completion.bash RENAME kernwright
        DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
set(kw_doc_folder "${CMAKE_INSTALL_DATADIR}/doc/kernwright")
install(FILES README.md CHANGELOG.md LICENSE DESTINATION "${kw_doc_folder}")
install(DIRECTORY docs examples DESTINATION "${kw_doc_folder}" PATTERN __pycache__ EXCLUDE)

install(EXPORT kernwright-targets NAMESPACE kernwright:: DESTINATION "${kw_config_folder}")
# On its own, so that a project without GoogleTest can use the rest.
if(TARGET kernwright_gtest)
  install(TARGETS kernwright_gtest EXPORT kernwright-gtest-targets)
  install(EXPORT kernwright-gtest-targets NAMESPACE kernwright:: DESTINATION "${kw_config_folder}")
endif()
write_basic_package_version_file(kernwright-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/kernwright-config.cmake cmake/KernwrightSanitize.cmake
              "${PROJECT_BINARY_DIR}/kernwright-config-version.cmake"
        DESTINATION "${kw_config_folder}")

# A build has one CPack configuration, and it is the top project's.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_NAME kernwright)
set(CPACK_PACKAGE_VENDOR Kernwright)
set(CPACK_PACKAGE_CONTACT "The Kernwright project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "generator and verifier of CUDA and HIP kernels")
set(CPACK_PACKAGE_DESCRIPTION
    "Turns tensor programs into GPU kernels, and checks those or your own against\na CPU reference.")
set(CPACK_PACKAGE_FILE_NAME "kernwright-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The emulator runs it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS clang-19)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libamdhip64-dev)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, libgflags-dev, libgmock-dev, libgtest-dev")
include(CPack)
