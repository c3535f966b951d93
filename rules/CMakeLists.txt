bailiff_layer(rules
  SOURCES asking.cpp audit.cpp authority.cpp consumption.cpp contract.cpp dispatcher.cpp effects.cpp events.cpp
          intake.cpp lease.cpp lifecycle.cpp outcome.cpp roster.cpp routing.cpp sessions.cpp unwrap.cpp
          validation.cpp verdict.cpp
  PUBLIC bailiff_messages)
