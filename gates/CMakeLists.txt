bailiff_layer(gates
  SOURCES choice.cpp file_kind.cpp pattern.cpp walk.cpp
  PUBLIC bailiff_platform)
