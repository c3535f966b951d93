bailiff_layer(supervisors ACTORS
  SOURCES expiry.cpp reclaim.cpp root.cpp
  PUBLIC bailiff_actors)
