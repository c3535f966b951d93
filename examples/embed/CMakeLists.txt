cmake_minimum_required(VERSION 3.25)
project(embed LANGUAGES CXX)

set(BAILIFF_GIT_URL "" CACHE STRING "Fetch bailiff from here and build it, instead of using an installed one")
set(BAILIFF_GIT_TAG HEAD CACHE STRING "The commit to fetch")

if(BAILIFF_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(bailiff GIT_REPOSITORY "${BAILIFF_GIT_URL}" GIT_TAG "${BAILIFF_GIT_TAG}")
  FetchContent_MakeAvailable(bailiff)
else()
  find_package(bailiff 0.1 REQUIRED)
endif()

add_executable(embed main.cpp)
target_link_libraries(embed PRIVATE bailiff::bailiff)
