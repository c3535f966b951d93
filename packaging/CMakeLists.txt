include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# `cmake --install` takes the components `common` and `local`, and the .deb takes `common` and `debian`.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME common)

install(TARGETS bailiff)
install(TARGETS bailiff_library EXPORT bailiff FILE_SET HEADERS
  # A CMake before 3.23 knows no file sets.
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")

set(config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/bailiff")
install(EXPORT bailiff NAMESPACE bailiff:: FILE bailiff-targets.cmake DESTINATION "${config_folder}")
write_basic_package_version_file(bailiff-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES bailiff-config.cmake "${CMAKE_CURRENT_BINARY_DIR}/bailiff-config-version.cmake"
  DESTINATION "${config_folder}")

install(FILES "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/CHANGELOG.md" TYPE DOC)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/docs" "${PROJECT_SOURCE_DIR}/examples" TYPE DOC
  # What trying an example leaves behind.
  PATTERN .bailiff EXCLUDE PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE)

add_subdirectory(manuals)
add_subdirectory(service)
add_subdirectory(debian)
