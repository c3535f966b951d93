// The operations that erase users' text. A call takes one page of the store, so that none lasts long.

#include "api/handlers.hpp"
#include "persistence/store.hpp"
#include "rules/pruning.hpp"

namespace bailiff::api {
namespace {

constexpr std::int64_t subjects_in_a_page = 128;

/// Handoffs come first, and then events. A cursor's lowest bit says which it has reached.
std::int64_t place_of(SubjectKey subject) {
  return 2 * subject.key + (subject.kind == SubjectKind::event ? 1 : 0);
}

struct Candidate {
  SubjectKey subject;
  rules::Fate fate = rules::Fate::not_meant;
  /// Given if it must be cancelled first.
  std::optional<std::string> open_handoff;
};

struct Page {
  std::vector<Candidate> candidates;
  std::optional<std::int64_t> resume_at;
  std::int64_t damaged = 0;
};

Page read_handoffs(Store& store, const rules::PruneTerms& terms, HandoffKey after) {
  const Listed listed = store.list({.resource_id = terms.resource_id,
                                    .without_seats = true,
                                    .without_pruned = true,
                                    .after = after,
                                    .limit = subjects_in_a_page});
  Page page{.resume_at = listed.resume_after ? place_of({SubjectKind::handoff, *listed.resume_after})
                                             : place_of({SubjectKind::event, 0})};
  for (const HandoffKey key : listed.keys) {
    try {
      const Handoff handoff = store.with_kin(store.handoff(key));
      Candidate& one =
          page.candidates.emplace_back(SubjectKey{SubjectKind::handoff, key}, fate_of(handoff, terms));
      if (terms.resource_id && !handoff.is_settled()) one.open_handoff = handoff.id;
    } catch (const StoreError& error) {
      if (error.fault() != StoreFault::damaged) throw;
      ++page.damaged;
    }
  }
  return page;
}

Page read_events(Store& store, const rules::PruneTerms& terms, std::int64_t after) {
  const Listed listed = store.list_events({.limits = {.resource_prefix = terms.resource_id.value_or("")},
                                           .after = after,
                                           .limit = subjects_in_a_page,
                                           .with_payload = true});
  Page page;
  if (listed.resume_after) page.resume_at = place_of({SubjectKind::event, *listed.resume_after});
  for (const std::int64_t key : listed.keys)
    page.candidates.push_back({{SubjectKind::event, key}, fate_of(store.event(key), terms)});
  return page;
}

/// Decides again on what is stored now. The reply is one subject's share of the counts.
Decision erase_if_due(const Found& found, const rules::PruneTerms& terms, const rules::Occasion& occasion) {
  const Handoff* handoff = found.dossier ? &found.dossier->handoff : nullptr;
  const rules::Fate fate =
      handoff != nullptr ? fate_of(*handoff, terms) : fate_of(found.event.value(), terms);
  if (fate != rules::Fate::erased) return {{200, {{"kept", fate == rules::Fate::needed ? 1 : 0}}}};
  const std::int64_t open = handoff != nullptr
                                ? rules::open_effects_of(handoff->owed, handoff->receipts)
                                : rules::open_effects_of(found.event->owed, found.event->receipts);
  return {{200, {{handoff != nullptr ? "handoffs" : "events", 1}, {"open_effects", open}}},
          rules::prune(found, occasion)};
}

class Sweep : public std::enable_shared_from_this<Sweep> {
 public:
  Sweep(Exchange exchange, rules::PruneTerms terms)
      : exchange_(std::move(exchange)),
        terms_(std::move(terms)),
        is_dry_(json::member(exchange_.body, "dry_run") == true) {}

  void begin() {
    if (exchange_.refuses(exchange_.check_whole_view())) return;
    const auto place = exchange_.cursor();
    if (!place) return exchange_.respond(refusal(place.error()));
    exchange_.read(
        [terms = terms_, place = *place](Store& store) {
          return place % 2 == 0 ? read_handoffs(store, terms, place / 2)
                                : read_events(store, terms, place / 2);
        },
        [self = shared_from_this()](const Page& page) { self->take(page); });
  }

 private:
  void take(const Page& page) {
    resume_at_ = page.resume_at;
    add("kept", page.damaged);
    ++unanswered_;
    for (const Candidate& one : page.candidates) {
      if (one.fate != rules::Fate::erased && !one.open_handoff) {
        add("kept", one.fate == rules::Fate::needed ? 1 : 0);
      } else if (one.open_handoff && !is_dry_) {
        cancel_and_erase(one);
      } else {
        erase(one.subject, one.open_handoff.has_value());
      }
    }
    note_answer();
  }

  void cancel_and_erase(const Candidate& open) {
    exchange_.send(Cancel{write([this, subject = open.subject](const Expected<Reply>& reply) {
                            // If a result came first, it is refused, and the handoff is settled all the same.
                            if (reply) add("cancelled", 1);
                            erase(subject, false);
                          }),
                          open.open_handoff.value()});
  }

  void erase(SubjectKey subject, bool would_cancel) {
    if (would_cancel) {
      add("cancelled", 1);
      return add("handoffs", 1);
    }
    const auto count = [this](const Expected<Reply>& reply) {
      if (!reply) return void(problem_ = reply.error());
      for (const auto& share : reply->body) add(share.key(), share.value().as_int64());
    };
    exchange_.send(Amend{
        write(count),
        {.source = subject},
        [terms = terms_, is_dry = is_dry_, caller = exchange_.caller.name](const Found& found, WallTime now) {
          Decision decision = erase_if_due(found, terms, {now, caller});
          if (is_dry) decision.transaction = {};
          return decision;
        }});
  }

  /// `then` runs on the exchange's executor, and gets a problem too.
  Write write(std::function<void(const Expected<Reply>&)> then) {
    ++unanswered_;
    return {exchange_.caller, std::nullopt,
            Responder<Reply>([self = shared_from_this(), then = std::move(then)](Expected<Reply> reply) {
              self->exchange_.executor.post([self, then, reply = std::move(reply)] {
                then(reply);
                self->note_answer();
              });
            })};
  }

  void add(std::string_view name, std::int64_t count) { reply_.at(name).as_int64() += count; }

  void note_answer() {
    if (--unanswered_ > 0 || exchange_.refuses(problem_)) return;
    reply_["next_cursor"] = resume_at_ ? exchange_.cursor_after(*resume_at_) : json::Value();
    exchange_.respond({200, std::move(reply_)});
  }

  Exchange exchange_;
  rules::PruneTerms terms_;
  bool is_dry_;
  std::int64_t unanswered_ = 0;
  std::optional<std::int64_t> resume_at_;
  std::optional<Problem> problem_;
  json::Object reply_{{"handoffs", 0}, {"events", 0}, {"cancelled", 0}, {"open_effects", 0}, {"kept", 0}};
};

}  // namespace

void prune(Exchange& exchange) {
  const Millis age(json::integer_at(exchange.body, "older_than_ms"));
  rules::PruneTerms terms{.before = exchange.services().clock.now().wall - age,
                          .unconsumed_too = json::member(exchange.body, "unconsumed") == true};
  std::make_shared<Sweep>(std::move(exchange), std::move(terms))->begin();
}

void forget(Exchange& exchange) {
  rules::PruneTerms terms{json::string_at(exchange.body, "resource_id")};
  std::make_shared<Sweep>(std::move(exchange), std::move(terms))->begin();
}

void compact(Exchange& exchange) {
  if (exchange.refuses(exchange.check_whole_view())) return;
  exchange.read(
      [](Store& store) { return store.compact(); },
      [respond = exchange.respond](Compaction outcome) {
        if (outcome != Compaction::blocked)
          return respond({200, json::Object{{"compacted", outcome == Compaction::done}}});
        // Clients would repeat a 503, and the server waits for the reader each time.
        respond(refusal(
            {Code::wrong_state,
             "The store cannot be compacted while a backup or another program is reading its file."}));
      });
}

}  // namespace bailiff::api
