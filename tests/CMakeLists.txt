find_package(Catch2 2.13 REQUIRED)
find_package(rapidcheck REQUIRED)

add_executable(bailiff_tests
  actors/calls_test.cpp actors/effects_test.cpp actors/export_test.cpp actors/leases_test.cpp actors/panels_test.cpp
  actors/pruning_test.cpp actors/start_test.cpp actors/supervision_test.cpp actors/workers_test.cpp
  adapters/output_schema_test.cpp
  cluster/basp_screen_test.cpp cluster/frame_codec_test.cpp
  gates/agreement_test.cpp gates/csv_test.cpp gates/renames_test.cpp gates/sections_test.cpp
  json/parse_test.cpp json/schema_test.cpp
  persistence/hash_index_test.cpp
  platform/spool_test.cpp platform/text_test.cpp
  rules/answers_test.cpp rules/health_test.cpp rules/intake_test.cpp rules/lifecycle_test.cpp rules/ready_line_test.cpp
  rules/cluster_test.cpp rules/copies_test.cpp rules/legibility_test.cpp rules/quotes_test.cpp rules/reading_test.cpp
  rules/blame_test.cpp rules/booking_test.cpp rules/evening_test.cpp rules/reviews_test.cpp rules/routing_test.cpp
  runtime/scheduler_test.cpp
  sim/checks_test.cpp sim/disk_test.cpp
  state/record_test.cpp state/shared_texts_test.cpp
  support/fixtures.cpp support/stage.cpp
  transcripts/commands.cpp transcripts/transcripts_test.cpp)
target_link_libraries(bailiff_tests PRIVATE bailiff_gates bailiff_sim bailiff_stepping Catch2::Catch2WithMain rapidcheck)
# The tests take far longer to optimise than to run.
target_compile_options(bailiff_tests PRIVATE -O0)
bailiff_precompile(bailiff_tests tests <catch2/catch.hpp>)
bailiff_unite(bailiff_tests)
target_compile_options(bailiff_headers_tests PRIVATE -O0)
set_source_files_properties(support/fixtures.cpp PROPERTIES
  COMPILE_DEFINITIONS BAILIFF_REFERENCE_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
set_source_files_properties(transcripts/transcripts_test.cpp PROPERTIES
  COMPILE_DEFINITIONS BAILIFF_TRANSCRIPTS="${CMAKE_CURRENT_SOURCE_DIR}/transcripts")

include(Catch)
catch_discover_tests(bailiff_tests PROPERTIES TIMEOUT 600 SKIP_REGULAR_EXPRESSION "reference data is absent")

# These run in one process, so that they can share the PostgreSQL that they start.
add_executable(bailiff_store_tests
  persistence/differential_test.cpp persistence/lists_test.cpp persistence/postgres_helm_test.cpp
  persistence/postgres_test.cpp persistence/random_work.cpp persistence/sqlite_test.cpp
  persistence/store_copy_test.cpp persistence/store_test.cpp persistence/stores.cpp
  support/fixtures.cpp support/postgres_server.cpp)
target_link_libraries(bailiff_store_tests PRIVATE bailiff_rules bailiff_store Catch2::Catch2WithMain PkgConfig::LIBPQ)
target_compile_options(bailiff_store_tests PRIVATE -O0)
bailiff_precompile(bailiff_store_tests tests)
bailiff_unite(bailiff_store_tests)
add_test(NAME stores COMMAND bailiff_store_tests)
set_tests_properties(stores PROPERTIES TIMEOUT 600)

add_executable(bailiff_library_tests library/runtime_test.cpp)
target_link_libraries(bailiff_library_tests PRIVATE bailiff::bailiff bailiff_options Catch2::Catch2WithMain)
target_compile_options(bailiff_library_tests PRIVATE -O0)
bailiff_precompile(bailiff_library_tests tests)
catch_discover_tests(bailiff_library_tests PROPERTIES TIMEOUT 600)

add_subdirectory(fuzz)
