bailiff_layer(adapters
  SOURCES adapter.cpp command.cpp outlet.cpp
  PUBLIC bailiff_messages)
