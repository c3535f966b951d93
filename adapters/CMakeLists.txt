bailiff_layer(adapters
  SOURCES adapter.cpp command.cpp
  PUBLIC bailiff_messages)
