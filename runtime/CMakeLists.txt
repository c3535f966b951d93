bailiff_layer(runtime
  SOURCES actor_runtime.cpp backups.cpp client.cpp config.cpp data_folder.cpp fault_points.cpp folder_link.cpp
          folder_locks.cpp holder.cpp node_runtime.cpp planned_faults.cpp route_config.cpp scheduler.cpp
          server_link.cpp
  PUBLIC bailiff_adapters bailiff_api bailiff_wires
  PRIVATE bailiff_cluster)
