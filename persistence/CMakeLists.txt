bailiff_layer(store
  SOURCES format_1.cpp restoration.cpp store.cpp store_audit.cpp store_copy.cpp store_questions.cpp store_reads.cpp
          postgres/connection.cpp postgres/format.cpp postgres/helm.cpp postgres/tables.cpp postgres/url.cpp
          postgres/writes.cpp
          sqlite/backup.cpp sqlite/database.cpp sqlite/format.cpp sqlite/hash_index.cpp sqlite/repair.cpp
          sqlite/tables.cpp
  PUBLIC bailiff_state
  PRIVATE PkgConfig::LIBPQ SQLite::SQLite3)

bailiff_layer(persistence ACTORS
  SOURCES persistence_actor.cpp
  PUBLIC bailiff_store bailiff_interfaces)
