bailiff_layer(rules
  SOURCES asking.cpp audit.cpp authority.cpp by_hand.cpp cluster.cpp consumption.cpp contract.cpp dispatcher.cpp effects.cpp events.cpp
          health.cpp intake.cpp lease.cpp lifecycle.cpp node_input.cpp outcome.cpp ready_line.cpp roster.cpp routing.cpp sessions.cpp
          spend.cpp treasury.cpp unwrap.cpp validation.cpp verdict.cpp waiting.cpp
  PUBLIC bailiff_messages)
