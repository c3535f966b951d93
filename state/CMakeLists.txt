bailiff_layer(state
  SOURCES apply.cpp draft.cpp index.cpp lists.cpp packing.cpp record.cpp self_check.cpp shared_texts.cpp start.cpp
          unfiled.cpp working_set.cpp
  PUBLIC bailiff_rules)
