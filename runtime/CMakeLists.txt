bailiff_layer(runtime
  SOURCES actor_runtime.cpp client.cpp config.cpp data_folder.cpp folder_link.cpp holder.cpp server_link.cpp
  PUBLIC bailiff_adapters bailiff_api
  PRIVATE bailiff_supervisors)
