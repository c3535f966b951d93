bailiff_layer(messages
  SOURCES caller.cpp codecs.cpp handoff.cpp handoff_schema.cpp journal.cpp problem.cpp request_schema.cpp spend.cpp terms.cpp
          tie_views.cpp ties.cpp views.cpp
  PUBLIC bailiff_json)

# The actors' interfaces are a target of their own, so that the value types compile without CAF.
add_library(bailiff_interfaces INTERFACE)
target_link_libraries(bailiff_interfaces INTERFACE bailiff_messages CAF::core)
