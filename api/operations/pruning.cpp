// The operations that erase users' text. A call takes one page of the store, so that none lasts long.

#include "rules/evidence/pruning.hpp"

#include "api/operations/context_search.hpp"
#include "api/operations/copy_search.hpp"
#include "api/operations/handlers.hpp"
#include "persistence/store.hpp"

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
  /// Its own, which may be another than the one that is being forgotten.
  std::optional<std::string> resource_id;
};

struct Page {
  std::vector<Candidate> candidates;
  std::optional<std::int64_t> resume_at;
  std::int64_t damaged = 0;
  /// The texts of its handoffs, if a resource is being forgotten.
  std::shared_ptr<rules::Copies> copies = std::make_shared<rules::Copies>();
};

/// With `are_its_own`, their texts are then looked for in checkpoints and events.
void add_handoffs(Page& page, Store& store, PruneTerms terms, const std::vector<HandoffKey>& keys,
                  bool are_its_own) {
  for (const HandoffKey key : keys) {
    const auto add = [&] {
      const Handoff handoff = store.with_kin(store.handoff(key));
      if (terms.resource_id) terms.resource_id = handoff.resource_id;
      Candidate& one =
          page.candidates.emplace_back(SubjectKey{SubjectKind::handoff, key}, rules::fate_of(handoff, terms),
                                       std::nullopt, terms.resource_id);
      if (!terms.resource_id) return;
      if (!handoff.is_settled()) one.open_handoff = handoff.id;
      if (!are_its_own) return;
      page.copies->look_for(store.dossier(key, Parts::all));
      if (!handoff.pruned) return;
      for (const JournalEntry& entry : store.journal_of(one.subject)) page.copies->look_for(entry);
    };
    page.damaged += damage_in(add) ? 1 : 0;
  }
}

Page read_handoffs(Store& store, const PruneTerms& terms, HandoffKey after) {
  const Listed listed = store.list({.resource_id = terms.resource_id,
                                    .without_seats = true,
                                    .without_pruned = !terms.resource_id,
                                    .after = after,
                                    .limit = subjects_in_a_page});
  Page page{.resume_at = listed.resume_after ? place_of({SubjectKind::handoff, *listed.resume_after})
                                             : place_of({SubjectKind::event, 0})};
  add_handoffs(page, store, terms, listed.keys, true);
  return page;
}

Page read_events(Store& store, PruneTerms terms, const std::set<std::string>& names, std::int64_t after) {
  const Listed listed =
      store.list_events({.limits = {.resource_prefix = names.size() == 1 ? *names.begin() : ""},
                         .after = after,
                         .limit = subjects_in_a_page,
                         .with_payload = true});
  Page page;
  if (listed.resume_after) page.resume_at = place_of({SubjectKind::event, *listed.resume_after});
  for (const std::int64_t key : listed.keys) {
    const Event event = store.event(key);
    if (names.contains(event.resource_id.value_or(""))) terms.resource_id = event.resource_id;
    page.candidates.push_back(
        {{SubjectKind::event, key}, rules::fate_of(event, terms), {}, terms.resource_id});
  }
  return page;
}

class Sweep : public std::enable_shared_from_this<Sweep> {
 public:
  Sweep(Exchange exchange, PruneTerms terms) : exchange_(std::move(exchange)), terms_(std::move(terms)) {
    terms_.is_dry = json::member(exchange_.body, "dry_run") == true;
    if (terms_.resource_id) names_.insert(*terms_.resource_id);
    for (const std::string& name : json::strings_of(json::member(exchange_.body, "also")))
      names_.insert(name);
  }

  void begin() {
    if (exchange_.refuses(exchange_.check_whole_view())) return;
    const auto place = exchange_.cursor();
    if (!place) return exchange_.respond(refusal(place.error()));
    if (!terms_.resource_id || *place != 0) return read_page(*place, {});
    find_traces(exchange_, *terms_.resource_id, names_,
                [self = shared_from_this()](ItemTraces traces) { self->erase_contexts(std::move(traces)); });
  }

 private:
  // First, as nothing would know these copies once the text has gone.
  void erase_contexts(ItemTraces traces) {
    if (traces.as_context.empty()) return read_page(0, traces.under_other_names);
    next_ = [this, others = std::move(traces.under_other_names)] { read_page(0, others); };
    exchange_.read(
        [terms = terms_, keys = std::move(traces.as_context)](Store& store) {
          Page page;
          add_handoffs(page, store, terms, keys, false);
          return page;
        },
        [self = shared_from_this()](const Page& page) {
          self->add("as_context", std::ssize(page.candidates));
          self->take(page, {});
        });
  }

  void read_page(std::int64_t place, const std::vector<HandoffKey>& under_other_names) {
    exchange_.read(
        [terms = terms_, names = names_, place, under_other_names](Store& store) {
          Page page = place % 2 == 0 ? read_handoffs(store, terms, place / 2)
                                     : read_events(store, terms, names, place / 2);
          add_handoffs(page, store, terms, under_other_names, true);
          return page;
        },
        [self = shared_from_this()](const Page& page) {
          // First, as nothing would know the copies once the text has gone.
          find_copies(self->exchange_, self->names_, page.copies,
                      [self, page](CopiesFound found) { self->take(page, std::move(found)); });
        });
  }

  void take(const Page& page, CopiesFound found) {
    resume_at_ = page.resume_at;
    add("kept", page.damaged);
    ++unanswered_;
    if (terms_.resource_id) copies_ = std::move(found.hashes);
    for (const CopyPlace& place : found.places) see_to(place, page.copies);
    for (const Candidate& one : page.candidates) {
      if (one.fate != rules::Fate::erased && !one.open_handoff) {
        add("kept", one.fate == rules::Fate::needed ? 1 : 0);
      } else if (one.open_handoff && !terms_.is_dry) {
        cancel_and_erase(one);
      } else {
        erase(one, one.open_handoff.has_value());
      }
    }
    note_answer();
  }

  void cancel_and_erase(const Candidate& open) {
    exchange_.send(Cancel{write([this, open](const Expected<Reply>& reply) {
                            // If a result came first, it is refused, and the handoff is settled all the same.
                            if (reply) add("cancelled", 1);
                            erase(open, false);
                          }),
                          open.open_handoff.value()});
  }

  void erase(const Candidate& one, bool would_cancel) {
    if (would_cancel) {
      add("cancelled", 1);
      return add("handoffs", 1);
    }
    PruneTerms terms = terms_;
    if (one.resource_id) terms.resource_id = one.resource_id;
    amend(Erasure{one.subject, std::move(terms), copies_});
  }

  void see_to(const CopyPlace& place, std::shared_ptr<const rules::Copies> copies) {
    const bool is_event = place.subject.kind == SubjectKind::event;
    if (json::member(exchange_.body, "copies") != true) {
      reply_.at("left").as_array().emplace_back(
          json::Object{{is_event ? "event_id" : "session_id", place.id}});
      return;
    }
    amend(CopyErasure{place.subject, place.id, std::move(copies), terms_.is_dry});
  }

  void amend(Amendment what) {
    const auto count = [this](const Expected<Reply>& reply) {
      if (!reply) return void(problem_ = reply.error());
      for (const auto& share : reply->body) add(share.key(), share.value().as_int64());
    };
    exchange_.send(Amend{write(count), std::make_shared<const Amendment>(std::move(what))});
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
    if (next_) return std::exchange(next_, nullptr)();
    reply_["next_cursor"] = resume_at_ ? exchange_.cursor_after(*resume_at_) : json::Value();
    exchange_.respond({200, std::move(reply_)});
  }

  Exchange exchange_;
  PruneTerms terms_;
  /// All that are being forgotten.
  std::set<std::string> names_;
  std::optional<std::set<Hash>> copies_;
  std::int64_t unanswered_ = 0;
  std::optional<std::int64_t> resume_at_;
  std::optional<Problem> problem_;
  /// What is left to do in this call.
  std::function<void()> next_;
  json::Object reply_{{"handoffs", 0}, {"events", 0},      {"cancelled", 0},  {"open_effects", 0},
                      {"kept", 0},     {"checkpoints", 0}, {"as_context", 0}, {"left", json::Array()}};
};

}  // namespace

void prune(Exchange& exchange) {
  const Millis age(json::integer_at(exchange.body, "older_than_ms"));
  PruneTerms terms{.before = exchange.services().clock.now().wall - age,
                   .unconsumed_too = json::member(exchange.body, "unconsumed") == true};
  std::make_shared<Sweep>(std::move(exchange), std::move(terms))->begin();
}

void forget(Exchange& exchange) {
  PruneTerms terms{json::string_at(exchange.body, "resource_id")};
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
