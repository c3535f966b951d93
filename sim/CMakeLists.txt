bailiff_layer(stepping ACTORS
  SOURCES stepped_actors.cpp
  PUBLIC bailiff_cluster)

bailiff_layer(sim
  SOURCES cast/cast.cpp cast/conduct.cpp cast/eraser.cpp cast/intruder.cpp cast/operator.cpp cast/person.cpp
          cast/pipeline.cpp cast/player.cpp cast/programs.cpp cast/reviewers.cpp cast/service.cpp cast/worker.cpp
          checks/answers.cpp checks/authority.cpp checks/checks.cpp checks/durability.cpp checks/erasure.cpp
          checks/expectations.cpp checks/ledger.cpp checks/once.cpp checks/ownership.cpp checks/panels.cpp
          checks/progress.cpp checks/questions.cpp checks/routes.cpp
          archive.cpp database.cpp deployment.cpp disk.cpp drive.cpp faults.cpp figures.cpp generator.cpp history.cpp
          library.cpp machine.cpp network.cpp node.cpp scenario.cpp scenario_mistakes.cpp scenario_schema.cpp server.cpp
          shrink.cpp simulation.cpp story.cpp survey.cpp sweep.cpp timeline.cpp wires.cpp world.cpp
  PUBLIC bailiff_runtime
  PRIVATE bailiff_stepping SQLite::SQLite3)

file(GLOB scenarios RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/scenarios" CONFIGURE_DEPENDS scenarios/*.yaml)
bailiff_embed(bailiff_sim scenarios.inc NamedScenario "${CMAKE_CURRENT_SOURCE_DIR}/scenarios" ${scenarios})
