bailiff_layer(api
  SOURCES api.cpp attempts.cpp batch_operation.cpp bulk.cpp check_operation.cpp copy_search.cpp event_loop.cpp
          event_operations.cpp evidence_operations.cpp exchange.cpp
          handoff_operations.cpp http_connection.cpp http_front.cpp http_request.cpp http_server.cpp mcp.cpp
          mcp_tools.cpp openapi.cpp operations.cpp operations_for_admins.cpp operations_for_reviewers.cpp
          prune_operations.cpp receipt_operations.cpp reply_room.cpp reply_schemas.cpp review_operations.cpp
          route_operations.cpp session_operations.cpp socket_server.cpp table.cpp token_operations.cpp web_page.cpp
          webhooks.cpp worker_operations.cpp
  PUBLIC bailiff_rules bailiff_store
  PRIVATE bailiff_adapters OpenSSL::SSL)
set_source_files_properties(mcp.cpp openapi.cpp PROPERTIES COMPILE_DEFINITIONS BAILIFF_VERSION="${PROJECT_VERSION}")

file(GLOB web_files RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/web" CONFIGURE_DEPENDS web/*.html web/*.css web/*.js web/*.svg)
bailiff_embed(bailiff_api web_files.inc WebFile "${CMAKE_CURRENT_SOURCE_DIR}/web" ${web_files})
