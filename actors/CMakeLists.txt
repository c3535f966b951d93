bailiff_layer(actors ACTORS
  SOURCES consumer.cpp lease.cpp manager.cpp store_client.cpp waiters.cpp worker.cpp
  PUBLIC bailiff_adapters bailiff_persistence bailiff_rules)
