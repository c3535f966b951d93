bailiff_layer(rules
  SOURCES asking.cpp audit.cpp consumption.cpp contract.cpp dispatcher.cpp intake.cpp lease.cpp lifecycle.cpp
          outcome.cpp routing.cpp unwrap.cpp validation.cpp verdict.cpp
  PUBLIC bailiff_messages)
