# `bailiff init` writes the example, so the program carries it.
set(starter_files bailiff.yaml gate.yaml review.py
    chapters/01-the-ferry.txt chapters/02-the-lamp-room.txt chapters/03-the-letter.txt)
set(starter_entries "")
foreach(name IN LISTS starter_files)
  set(source "${PROJECT_SOURCE_DIR}/examples/${name}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  file(READ "${source}" content)
  string(APPEND starter_entries "StarterFile{\"${name}\", R\"starter(${content})starter\"},\n")
endforeach()
file(CONFIGURE OUTPUT starter_files.inc CONTENT "@starter_entries@" @ONLY)

add_executable(bailiff
  cancel.cpp check.cpp connection.cpp consume.cpp effects.cpp event.cpp fingerprint.cpp handoffs.cpp init.cpp
  inputs.cpp list.cpp main.cpp outcome.cpp retry.cpp run.cpp run_report.cpp serve.cpp session.cpp show.cpp
  story.cpp submit.cpp terminal.cpp token.cpp worker.cpp)
target_include_directories(bailiff PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(bailiff PRIVATE bailiff_runtime CLI11::CLI11)
bailiff_precompile(bailiff plain)
set_target_properties(bailiff PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
# CLI11 is most of the time that this file takes to compile, and none of the time that it takes to run.
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS BAILIFF_VERSION="${PROJECT_VERSION}")
