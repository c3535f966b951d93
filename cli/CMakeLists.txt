add_executable(bailiff
  asking.cpp connection.cpp deployment.cpp handoffs.cpp inputs.cpp labels.cpp ledger.cpp line_reader.cpp
  standing_views.cpp
  usage/command_line.cpp usage/for_gates.cpp usage/for_operators.cpp usage/for_programs.cpp usage/main.cpp
  commands/handoffs/appeal.cpp commands/handoffs/cancel.cpp commands/handoffs/consume.cpp commands/handoffs/event.cpp
  commands/handoffs/export.cpp commands/handoffs/fingerprint.cpp commands/handoffs/history.cpp
  commands/handoffs/list.cpp commands/handoffs/relay.cpp commands/handoffs/retry.cpp commands/handoffs/session.cpp
  commands/handoffs/show.cpp commands/handoffs/submit.cpp
  commands/running/awaiting.cpp commands/running/status.cpp
  commands/running/budget.cpp commands/running/doctor.cpp commands/running/dry_run.cpp commands/running/effects.cpp
  commands/running/init.cpp commands/running/run.cpp commands/running/serve.cpp
  commands/running/token.cpp commands/running/trial.cpp commands/running/view.cpp commands/running/worker.cpp
  commands/agents/gate_tools.cpp commands/agents/mcp.cpp commands/agents/mcp_for_gates.cpp
  commands/measuring/measure.cpp commands/measuring/page.cpp commands/measuring/sheets.cpp
  commands/sim/history.cpp commands/sim/report.cpp commands/sim/sim.cpp
  commands/upkeep/backup.cpp commands/upkeep/check.cpp commands/upkeep/cluster_init.cpp
  commands/upkeep/cluster_status.cpp commands/upkeep/node.cpp commands/upkeep/prune.cpp commands/upkeep/restore.cpp
  commands/upkeep/store.cpp
  output/annotations.cpp output/outcome.cpp output/outputs.cpp output/progress.cpp output/report_file.cpp output/row.cpp output/summary.cpp
  output/story.cpp output/terminal.cpp output/verdicts.cpp)
# `bailiff init` writes the example, so the program carries it.
bailiff_embed(bailiff starter_files.inc StarterFile "${PROJECT_SOURCE_DIR}/examples" bailiff.yaml gate.yaml review.py bible.md
  chapters/01-the-ferry.txt chapters/02-the-lamp-room.txt chapters/03-the-letter.txt)
find_package(CLI11 REQUIRED)
target_link_libraries(bailiff PRIVATE bailiff_gates bailiff_sim CLI11::CLI11)
# A sanitizer brings an allocator of its own.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  find_package(mimalloc 2 REQUIRED)
  target_link_libraries(bailiff PRIVATE mimalloc)
endif()
bailiff_precompile(bailiff plain)
bailiff_unite(bailiff)
set_target_properties(bailiff PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_compile_definitions(bailiff PRIVATE BAILIFF_VERSION="${PROJECT_VERSION}")
