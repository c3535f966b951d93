set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

add_library(bailiff_options INTERFACE)
target_include_directories(bailiff_options INTERFACE "${PROJECT_SOURCE_DIR}")
target_link_libraries(bailiff_options INTERFACE Boost::json fmt::fmt Threads::Threads)
target_compile_options(bailiff_options INTERFACE
  # Some libraries bring this flag along, and a precompiled header fits only if every file has it.
  -pthread
  # The same objects go into the program and into the shared library, which exports none of them.
  -fPIC -fno-semantic-interposition -fno-plt
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
  # Designated initialisers leave members at their defaults on purpose.
  -Wno-missing-field-initializers
  # g++ 12 reports both of these wrongly inside std::string and std::optional.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>
  # It takes a source file that is compiled with others for a header.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>
  $<$<BOOL:${BAILIFF_WARNINGS_AS_ERRORS}>:-Werror>)

if(PROJECT_IS_TOP_LEVEL)
  find_program(MOLD mold)
  if(MOLD)
    add_link_options(-fuse-ld=mold)
  endif()
endif()

# Nearly every file includes these, and they take longer to parse than most of our files do to compile.
set(bailiff_common_headers
  <algorithm> <chrono> <condition_variable> <filesystem> <functional> <map> <memory> <optional> <set> <span>
  <string> <thread> <variant> <vector> <boost/describe/enum.hpp> <boost/describe/enumerators.hpp>
  <boost/json/value.hpp> <boost/mp11/algorithm.hpp> <fmt/core.h>)

# Precompiles those and the further arguments, once for all the targets that name `group`.
function(bailiff_precompile target group)
  set(owner bailiff_headers_${group})
  if(NOT TARGET ${owner})
    file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/empty.cpp" CONTENT "")
    add_library(${owner} OBJECT "${PROJECT_BINARY_DIR}/empty.cpp")
    target_link_libraries(${owner} PRIVATE bailiff_options)
    target_precompile_headers(${owner} PRIVATE ${bailiff_common_headers} ${ARGN})
  endif()
  target_precompile_headers(${target} REUSE_FROM ${owner})
endfunction()

# Compiles each folder's files as one, so the names that they keep to themselves must differ within a folder.
function(bailiff_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${BAILIFF_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "in_${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# bailiff_layer(NAME [ACTORS] SOURCES file... [PUBLIC target...] [PRIVATE target...])
function(bailiff_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "ACTORS" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(bailiff_${name} STATIC ${ARG_SOURCES})
  target_link_libraries(bailiff_${name} PUBLIC bailiff_options ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  bailiff_unite(bailiff_${name})
  if(ARG_ACTORS)
    bailiff_precompile(bailiff_${name} actors <caf/actor_system.hpp> <caf/send.hpp> <caf/typed_event_based_actor.hpp>)
  else()
    bailiff_precompile(bailiff_${name} plain)
  endif()
endfunction()

# bailiff_embed(TARGET OUTPUT TYPE FOLDER name...): writes `TYPE{"name", "content"},` for each file, to be included.
function(bailiff_embed target output type folder)
  set(entries "")
  foreach(name IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${folder}/${name}")
    file(READ "${folder}/${name}" content)
    string(APPEND entries "${type}{\"${name}\", R\"embedded(${content})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT "${output}" CONTENT "@entries@" @ONLY)
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()
