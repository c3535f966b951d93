bailiff_layer(rules
  SOURCES amendments.cpp
          answers/legibility.cpp answers/quotes.cpp answers/reading.cpp answers/thinking.cpp answers/unwrap.cpp
          answers/upshot.cpp answers/validation.cpp answers/verdict.cpp answers/verdict_words.cpp
          attempts/batches.cpp attempts/blame.cpp attempts/by_hand.cpp attempts/lease.cpp attempts/lifecycle.cpp
          attempts/node_input.cpp attempts/outcome.cpp
          authority/authority.cpp
          effects/consumption.cpp effects/effects.cpp
          evidence/audit.cpp evidence/bundle.cpp evidence/copies.cpp evidence/findings.cpp evidence/pruning.cpp
          evidence/replay.cpp
          intake/asking.cpp intake/contract.cpp intake/evening.cpp intake/events.cpp intake/intake.cpp
          intake/parts.cpp intake/sessions.cpp
          ledger/entry.cpp ledger/placing.cpp ledger/reading.cpp
          panels/appeal.cpp panels/count.cpp panels/panel.cpp panels/panel_rule.cpp panels/seating.cpp panels/tally.cpp
          reviews/digest.cpp reviews/holds.cpp reviews/inbox.cpp reviews/sealing.cpp
          routing/cluster.cpp routing/dispatcher.cpp routing/experience.cpp routing/health.cpp routing/ready_line.cpp
          routing/roster.cpp routing/routing.cpp routing/waiting.cpp
          spend/booking.cpp spend/estimate.cpp spend/forecast.cpp spend/spend.cpp spend/treasury.cpp
          standing/board.cpp standing/carrier.cpp standing/findings.cpp standing/items.cpp standing/judges.cpp standing/preview.cpp
          standing/standing.cpp standing/submit.cpp
  PUBLIC bailiff_messages)
