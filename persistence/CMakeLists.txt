bailiff_layer(store
  SOURCES hash_index.cpp paging.cpp postgres.cpp postgres_cache.cpp postgres_draft.cpp postgres_format.cpp
          postgres_lists.cpp postgres_reads.cpp postgres_records.cpp postgres_seat.cpp postgres_standing.cpp
          postgres_store.cpp postgres_url.cpp postgres_writes.cpp restoration.cpp rows.cpp sqlite.cpp sqlite_backup.cpp
          sqlite_format.cpp sqlite_lists.cpp sqlite_reads.cpp sqlite_records.cpp sqlite_repair.cpp sqlite_spend.cpp sqlite_store.cpp
          sqlite_writes.cpp store.cpp store_audit.cpp store_copy.cpp
  PUBLIC bailiff_rules
  PRIVATE PkgConfig::LIBPQ SQLite::SQLite3)

bailiff_layer(persistence ACTORS
  SOURCES persistence_actor.cpp
  PUBLIC bailiff_store bailiff_interfaces)
