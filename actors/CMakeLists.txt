bailiff_layer(actors ACTORS
  SOURCES claims.cpp consumer.cpp courier.cpp feed.cpp lease.cpp manager.cpp manager_calls.cpp
          manager_claims.cpp manager_panels.cpp manager_routes.cpp nodes.cpp store_client.cpp waiters.cpp worker.cpp
  PUBLIC bailiff_adapters bailiff_persistence bailiff_rules)
