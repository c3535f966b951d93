bailiff_layer(stepping ACTORS
  SOURCES world/stepped_actors.cpp
  PUBLIC bailiff_cluster)

bailiff_layer(sim
  SOURCES clone.cpp simulation.cpp sweep.cpp
          cast/batch_provider.cpp cast/cast.cpp cast/conduct.cpp cast/eraser.cpp cast/intruder.cpp cast/model.cpp
          cast/operator.cpp cast/person.cpp
          cast/pipeline.cpp cast/player.cpp cast/programs.cpp cast/reviewers.cpp cast/service.cpp cast/worker.cpp
          checks/answers.cpp checks/asides.cpp checks/authority.cpp checks/batches.cpp checks/carrying.cpp checks/checks.cpp
          checks/durability.cpp checks/erasure.cpp checks/expectations.cpp checks/kinship.cpp checks/ladders.cpp
          checks/observations.cpp checks/once.cpp checks/ownership.cpp
          checks/panels.cpp checks/progress.cpp checks/questions.cpp checks/reviews.cpp checks/routes.cpp
          checks/standing.cpp
          plan/faults.cpp plan/generator.cpp plan/judges.cpp plan/library.cpp plan/scenario.cpp plan/scenario_mistakes.cpp
          plan/scenario_schema.cpp plan/shrink.cpp
          record/archive.cpp record/figures.cpp record/history.cpp record/story.cpp record/survey.cpp
          record/timeline.cpp
          world/database.cpp world/deployment.cpp world/disk.cpp world/drive.cpp world/machine.cpp world/network.cpp
          world/node.cpp world/server.cpp world/stage.cpp world/wires.cpp world/world.cpp
  PUBLIC bailiff_runtime
  PRIVATE bailiff_stepping SQLite::SQLite3)

file(GLOB scenarios RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/scenarios" CONFIGURE_DEPENDS scenarios/*.yaml)
bailiff_embed(bailiff_sim scenarios.inc NamedScenario "${CMAKE_CURRENT_SOURCE_DIR}/scenarios" ${scenarios})
