bailiff_layer(api
  SOURCES api.cpp batch_operation.cpp check_operation.cpp event_loop.cpp event_operations.cpp exchange.cpp
          handoff_operations.cpp http_connection.cpp http_front.cpp http_request.cpp http_server.cpp
          openapi.cpp operations.cpp receipt_operations.cpp reply_schemas.cpp route_operations.cpp
          session_operations.cpp socket_server.cpp token_operations.cpp webhooks.cpp worker_operations.cpp
  PUBLIC bailiff_rules bailiff_store
  PRIVATE OpenSSL::SSL)
set_source_files_properties(openapi.cpp PROPERTIES COMPILE_DEFINITIONS BAILIFF_VERSION="${PROJECT_VERSION}")
