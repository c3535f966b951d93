bailiff_layer(runtime
  SOURCES actor_runtime.cpp client.cpp config.cpp data_folder.cpp holder.cpp
  PUBLIC bailiff_api
  PRIVATE bailiff_supervisors)
