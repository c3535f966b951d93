cmake_minimum_required(VERSION 3.25)
project(bailiff VERSION 0.1.0 LANGUAGES CXX)

option(BAILIFF_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(BAILIFF_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

# Each folder uses only those above it. scripts/lint reads this order and checks every include.
add_subdirectory(platform)
add_subdirectory(json)
add_subdirectory(messages)
add_subdirectory(rules)
add_subdirectory(persistence)
add_subdirectory(adapters)
add_subdirectory(actors)
add_subdirectory(supervisors)
add_subdirectory(api)
add_subdirectory(cluster)
add_subdirectory(runtime)
add_subdirectory(sim)
add_subdirectory(cli)

if(BAILIFF_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench/load)
endif()
