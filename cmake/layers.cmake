set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

add_library(bailiff_options INTERFACE)
target_include_directories(bailiff_options INTERFACE "${PROJECT_SOURCE_DIR}")
target_link_libraries(bailiff_options INTERFACE Boost::json fmt::fmt Threads::Threads)
target_compile_options(bailiff_options INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
  # Designated initialisers leave members at their defaults on purpose.
  -Wno-missing-field-initializers
  # g++ 12 reports both of these wrongly inside std::string and std::optional.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>
  $<$<BOOL:${BAILIFF_WARNINGS_AS_ERRORS}>:-Werror>)

if(PROJECT_IS_TOP_LEVEL)
  find_program(CCACHE ccache)
  if(CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER "${CCACHE}")
  endif()
  find_program(MOLD mold)
  if(MOLD)
    add_link_options(-fuse-ld=mold)
  endif()
endif()

# bailiff_layer(NAME SOURCES file... [PUBLIC target...] [PRIVATE target...])
function(bailiff_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(bailiff_${name} STATIC ${ARG_SOURCES})
  target_link_libraries(bailiff_${name} PUBLIC bailiff_options ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()
