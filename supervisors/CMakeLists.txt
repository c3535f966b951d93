bailiff_layer(supervisors
  SOURCES expiry.cpp reclaim.cpp root.cpp
  PUBLIC bailiff_actors)
