add_library(bailiff_library SHARED engine.cpp runtime.cpp)
add_library(bailiff::bailiff ALIAS bailiff_library)
target_sources(bailiff_library PUBLIC
  FILE_SET HEADERS BASE_DIRS "${PROJECT_SOURCE_DIR}/include" FILES "${PROJECT_SOURCE_DIR}/include/bailiff/bailiff.hpp")
target_compile_features(bailiff_library PUBLIC cxx_std_20)
target_link_libraries(bailiff_library PRIVATE bailiff_runtime)
# Only the public names leave it, so a program can have a Boost or a CAF of its own.
target_link_options(bailiff_library PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:--no-undefined LINKER:--as-needed)
set_target_properties(bailiff_library PROPERTIES
  OUTPUT_NAME bailiff EXPORT_NAME bailiff VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
bailiff_precompile(bailiff_library plain)
# The precompiled header fits only if every file has the same definitions.
set_target_properties(bailiff_library PROPERTIES DEFINE_SYMBOL "")
