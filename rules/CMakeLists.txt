bailiff_layer(rules
  SOURCES appeal.cpp asking.cpp audit.cpp authority.cpp bundle.cpp by_hand.cpp cluster.cpp consumption.cpp contract.cpp
          copies.cpp dispatcher.cpp effects.cpp events.cpp findings.cpp health.cpp intake.cpp lease.cpp legibility.cpp
          lifecycle.cpp node_input.cpp outcome.cpp panel.cpp panel_rule.cpp pruning.cpp quotes.cpp reading.cpp
          ready_line.cpp replay.cpp roster.cpp routing.cpp seating.cpp sessions.cpp spend.cpp tally.cpp thinking.cpp treasury.cpp
          unwrap.cpp validation.cpp verdict.cpp verdict_words.cpp waiting.cpp
  PUBLIC bailiff_messages)
