bailiff_layer(api
  SOURCES api.cpp boards.cpp bulk.cpp event_loop.cpp exchange.cpp sealing.cpp
          http/connection.cpp http/front.cpp http/reply_room.cpp http/request.cpp http/server.cpp http/web_page.cpp
          http/webhooks.cpp
          mcp/mcp.cpp mcp/tools.cpp
          operations/attempts.cpp operations/batch.cpp operations/board.cpp operations/budgets.cpp operations/check.cpp
          operations/context_search.cpp operations/copy_search.cpp operations/events.cpp operations/evidence.cpp
          operations/handoffs.cpp operations/inbox.cpp operations/pruning.cpp operations/receipts.cpp operations/relays.cpp
          operations/reviews.cpp operations/routes.cpp operations/sessions.cpp operations/standing.cpp operations/tokens.cpp
          operations/workers.cpp
          socket/server.cpp
          table/openapi.cpp table/operations.cpp table/operations_for_admins.cpp table/operations_for_reviewers.cpp
          table/operations_on_standing.cpp table/reply_schemas.cpp table/table.cpp
  PUBLIC bailiff_rules bailiff_store
  PRIVATE bailiff_adapters OpenSSL::SSL)
set_source_files_properties(mcp/mcp.cpp table/openapi.cpp PROPERTIES COMPILE_DEFINITIONS BAILIFF_VERSION="${PROJECT_VERSION}")

file(GLOB web_files RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/web" CONFIGURE_DEPENDS web/*.html web/*.css web/*.js web/*.svg)
bailiff_embed(bailiff_api web_files.inc WebFile "${CMAKE_CURRENT_SOURCE_DIR}/web" ${web_files})
