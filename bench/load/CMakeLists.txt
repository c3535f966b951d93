# Built only when asked for, and only where the peers' client libraries are installed.
pkg_check_modules(PEERS QUIET IMPORTED_TARGET hiredis libpq)
if(NOT PEERS_FOUND)
  return()
endif()

add_executable(bailiff_load EXCLUDE_FROM_ALL
  bailiff_client.cpp main.cpp postgres_client.cpp redis_client.cpp sqlite_client.cpp workload.cpp)
target_link_libraries(bailiff_load PRIVATE bailiff_store PkgConfig::PEERS)
set_target_properties(bailiff_load PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
