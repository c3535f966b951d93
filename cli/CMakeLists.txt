add_executable(bailiff
  appeal.cpp backup.cpp budget.cpp cancel.cpp check.cpp cluster_init.cpp cluster_status.cpp connection.cpp consume.cpp
  deployment.cpp doctor.cpp dry_run.cpp effects.cpp event.cpp export.cpp fingerprint.cpp handoffs.cpp history.cpp
  init.cpp inputs.cpp line_reader.cpp list.cpp main.cpp mcp.cpp node.cpp outcome.cpp outputs.cpp prune.cpp relay.cpp
  report_file.cpp restore.cpp retry.cpp run.cpp run_report.cpp serve.cpp session.cpp show.cpp sim.cpp sim_history.cpp
  sim_report.cpp spool.cpp store.cpp story.cpp submit.cpp terminal.cpp token.cpp worker.cpp)
# `bailiff init` writes the example, so the program carries it.
bailiff_embed(bailiff starter_files.inc StarterFile "${PROJECT_SOURCE_DIR}/examples" bailiff.yaml gate.yaml review.py
  chapters/01-the-ferry.txt chapters/02-the-lamp-room.txt chapters/03-the-letter.txt)
find_package(CLI11 REQUIRED)
target_link_libraries(bailiff PRIVATE bailiff_gates bailiff_sim CLI11::CLI11)
# A sanitizer brings an allocator of its own.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  find_package(mimalloc 2 REQUIRED)
  target_link_libraries(bailiff PRIVATE mimalloc)
endif()
bailiff_precompile(bailiff plain)
set_target_properties(bailiff PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
set_source_files_properties(main.cpp PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS BAILIFF_VERSION="${PROJECT_VERSION}")
