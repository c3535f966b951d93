bailiff_layer(store
  SOURCES hash_index.cpp sqlite.cpp sqlite_format.cpp sqlite_lists.cpp sqlite_reads.cpp sqlite_records.cpp
          sqlite_spend.cpp sqlite_store.cpp sqlite_writes.cpp store.cpp
  PUBLIC bailiff_messages
  PRIVATE SQLite::SQLite3)

bailiff_layer(persistence ACTORS
  SOURCES persistence_actor.cpp
  PUBLIC bailiff_store bailiff_interfaces)
