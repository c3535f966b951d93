bailiff_layer(actors ACTORS
  SOURCES consumer.cpp courier.cpp feed.cpp nodes.cpp notifier.cpp store_client.cpp worker.cpp
          clerk/clerk.cpp clerk/packing.cpp clerk/steps.cpp
          lease/end.cpp lease/inbox.cpp lease/start.cpp lease/term.cpp
          manager/batches.cpp manager/calls.cpp manager/claims.cpp manager/followers.cpp manager/manager.cpp
          manager/offers.cpp manager/panels.cpp manager/routes.cpp manager/waiters.cpp
  PUBLIC bailiff_adapters bailiff_persistence bailiff_rules)
