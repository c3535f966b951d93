bailiff_layer(api
  SOURCES api.cpp check_operation.cpp handoff_operations.cpp operations.cpp socket_server.cpp
  PUBLIC bailiff_rules bailiff_store)
