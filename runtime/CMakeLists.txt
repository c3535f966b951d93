bailiff_layer(runtime
  SOURCES actor_runtime.cpp config.cpp config_schema.cpp fault_points.cpp holder.cpp model_config.cpp node_runtime.cpp
          page_server.cpp planned_faults.cpp price_config.cpp route_config.cpp scheduler.cpp
          folder/backups.cpp folder/data_folder.cpp folder/folder_locks.cpp
          links/client.cpp links/folder_link.cpp links/server_link.cpp
  PUBLIC bailiff_adapters bailiff_api bailiff_wires
  PRIVATE bailiff_cluster)
