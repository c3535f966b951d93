#include "tests/persistence/random_work.hpp"

#include <catch2/catch.hpp>
#include <fmt/format.h>

#include "messages/codecs.hpp"
#include "messages/views.hpp"
#include "rules/attempts/outcome.hpp"
#include "rules/authority/authority.hpp"
#include "rules/effects/effects.hpp"
#include "rules/evidence/pruning.hpp"
#include "rules/intake/asking.hpp"
#include "rules/intake/events.hpp"
#include "rules/intake/intake.hpp"
#include "rules/intake/sessions.hpp"
#include "rules/panels/appeal.hpp"
#include "rules/panels/panel.hpp"
#include "rules/spend/spend.hpp"
#include "rules/standing/submit.hpp"

namespace bailiff::test {
namespace {

const std::vector<std::string>& session_ids() {
  static const std::vector<std::string> all{"draft", "draft/2", "Draft", "西遊", "o'neill\\%_"};
  return all;
}

const std::vector<Consumer>& consumers() {
  static const std::vector<Consumer> all{
      {.name = "mailer", .gates = {"tone"}, .events = {"eval_request"}},
      {.name = "indexer", .events = {"semantic_result", "eval_request"}, .idempotent = true}};
  return all;
}

constexpr std::size_t request_keys = 30;
constexpr std::size_t token_names = 6;

std::string numbered(std::string_view stem, std::size_t number) {
  return fmt::format("{}{}", stem, number);
}

Transaction transaction_of(Expected<Decision> decision) {
  return decision ? decision->transaction : Transaction();
}

/// Each function returns an empty transaction if the rules have nothing to commit.
class Work {
 public:
  Work(Store& store, Dice& dice) : store_(store), dice_(dice) {}

  Transaction any() {
    Transaction transaction = step();
    if (!dice_.one_in(12)) return transaction;
    transaction.memo =
        Memo{{numbered("request", dice_.below(request_keys)), dice_.hex(8)}, 201, {{"note", odd_text()}}};
    return transaction;
  }

 private:
  Transaction step() {
    switch (dice_.below(20)) {
      case 0: return post();
      case 1: return on_event();
      case 2: return {.session = *rules::advance_session(store_.session(session_), checkpoint(), {now_})};
      case 3: return dice_.one_in(2) ? on_token() : set_budget();
      case 4:
      case 5:
      case 6: return submit();
      default: return on_handoff();
    }
  }

  std::string odd_text() { return std::string("a\0'\\é", 6) + dice_.hex(4); }

  Checkpoint checkpoint() {
    const json::Value state(odd_text());
    return {session_, store_.session(session_).revision,
            std::make_shared<const std::string>(json::write(state)), json::hash(state)};
  }

  std::optional<Checkpoint> perhaps_checkpoint() {
    return dice_.one_in(5) ? std::optional(checkpoint()) : std::nullopt;
  }

  Transaction submit() {
    json::Object changes{{"source_session_id", session_},
                         {"resource_id", numbered("ch", dice_.below(25))},
                         {"task_or_gate", dice_.pick({"tone", "continuity"})}};
    if (dice_.one_in(2))
      changes["policy"] =
          json::Object{{"max_attempts", dice_.between(1, 2)}, {"priority", dice_.between(0, 2)}};
    if (dice_.one_in(4)) changes["handoff_id"] = numbered("named", dice_.below(15));
    if (dice_.one_in(3))
      changes["panel"] = literal(R"({"seats": ["a", "b"], "tie_break": "c", "different_models": false})");
    if (dice_.one_in(4)) changes["trace"] = json::Object{{"traceparent", "00-1"}};
    // A text's question has no name in it, so the few texts here meet under many names.
    const bool is_text = !changes.contains("handoff_id") && dice_.one_in(2);
    if (is_text)
      changes["item"] = json::Object{{"source", "book"}, {"formerly", numbered("ch", dice_.below(25))}};
    json::Value handoff = review(json::write(changes));
    if (is_text) {
      handoff.at("job").at("input") = json::Object{{"bible", std::string(5000, dice_.pick({'a', 'b'}))},
                                                   {"text", numbered("text", dice_.below(8))}};
    }
    const auto submission = std::make_shared<const Submission>(submission_of(handoff));
    if (!is_text && dice_.one_in(3)) return rules::ask_unread(*submission, now_).transaction;
    const Found found = store_.look_up({.handoff = {submission->handoff.id, submission->derived_id},
                                        .session_id = session_,
                                        .submission = submission});
    const std::vector routes{route(numbered("route", dice_.below(3)))};
    Transaction transaction =
        transaction_of(rules::submit(found, *submission, is_text ? std::nullopt : perhaps_checkpoint(),
                                     {store_.identity(), consumers(), routes}, now_));
    if (found.dossier) transaction.handoff = found.dossier->handoff.key;
    return transaction;
  }

  Transaction on_handoff() {
    const auto keys = store_.list({.limit = dice_.pick({10, 1000}), .newest_first = true}).keys;
    if (keys.empty()) return {};
    const Found found = store_.look_up(
        {.source = {{SubjectKind::handoff, dice_.pick(keys)}}, .session_id = session_, .with_docket = true});
    const Dossier& dossier = found.dossier.value();
    const Handoff& handoff = dossier.handoff;
    const rules::Setting setting{store_.identity(), consumers()};
    const auto and_what_follows = [&](std::optional<Change> change) {
      return change ? rules::with_consequences(dossier, std::move(*change), setting, {now_}) : Transaction();
    };
    if (dice_.one_in(12) && rules::fate_of(handoff, PruneTerms{handoff.resource_id}) == rules::Fate::erased)
      return rules::prune(found, {now_});
    if (handoff.result && dice_.one_in(10))
      return transaction_of(rules::appeal(found, {"", odd_text(), "editor", session_}, local_caller(),
                                          store_.identity(), now_));
    if (handoff.result) return on_receipts(found);
    if (dice_.one_in(15)) return and_what_follows(*rules::cancel(handoff, {now_}));
    if (handoff.is_following())
      return transaction_of(rules::follow_on(found, {store_.identity(), consumers(), {}}, now_));
    if (handoff.state == State::queued && handoff.panel() == nullptr) return and_what_follows(claim(handoff));
    if (handoff.state == State::leased || (!handoff.attempts.empty() && dice_.one_in(2)))
      return and_what_follows(on_attempt(dossier));
    const Rerouting rerouting{handoff.panel() == nullptr ? std::optional<std::string>("editor")
                                                         : std::nullopt};
    const auto retried = rules::retry_with_kin(dossier, rerouting, local_caller(), setting, now_);
    return retried ? *retried : Transaction();
  }

  Change claim(const Handoff& handoff) {
    Route over = route(numbered("route", dice_.below(3)));
    over.kind = dice_.pick({RouteKind::openai, RouteKind::command});
    if (!dice_.one_in(4)) over.price = Price{1000, 2000, 30};
    const Claim outside{std::make_shared<const Claimant>(Claimant{local_caller(), "judge"}),
                        RequestKey{dice_.hex(8), dice_.hex(8)}};
    return rules::claim(handoff,
                        dice_.one_in(3) ? rules::attempt_for(outside, handoff, store_.identity())
                                        : rules::attempt_over(over, handoff, store_.identity()),
                        {now_});
  }

  std::optional<Change> on_attempt(const Dossier& dossier) {
    const Handoff& handoff = dossier.handoff;
    if (const Attempt* active = handoff.active_attempt(); active != nullptr && dice_.one_in(4)) {
      return active->provenance.route && dice_.one_in(2)
                 ? rules::hand_over(handoff, 1h, {now_})
                 : rules::extend(handoff, now_ + 1h, dice_.one_in(2), {now_});
    }
    Outcome outcome = Answer{.text = verdict(dice_.pick({"pass", "pass", "reject", "unsure"})),
                             .fingerprint = handoff.fingerprint,
                             .model = "small",
                             .usage = json::Object{{"input_tokens", 70}, {"output_tokens", 9}}};
    if (dice_.one_in(4)) outcome = Failure{.code = "crashed", .detail = odd_text()};
    const std::int64_t number = std::ssize(handoff.attempts);
    return rules::conclude(dossier, dice_.one_in(4) ? dice_.between(1, number) : number, outcome, consumers(),
                           {.at = now_, .jitter = dice_.next()});
  }

  Transaction on_receipts(const Found& found) {
    const rules::Source source(found);
    const Consumer& consumer = dice_.pick(consumers());
    const Receipt* receipt = source.receipt_of(consumer.name);
    if (source.is_owed_to(consumer.name) && !dice_.one_in(4)) {
      if (receipt != nullptr && receipt->effect == Effect::in_doubt)
        return transaction_of(
            rules::settle(found, {receipt->id, found.call, dice_.one_in(3)}, local_caller(), now_));
      if (receipt == nullptr || receipt->effect == Effect::done || dice_.one_in(4))
        return transaction_of(rules::begin_delivery(found, consumer, store_.identity(), now_));
      const DeliveryEnd end =
          dice_.pick({DeliveryEnd::succeeded, DeliveryEnd::never_began, DeliveryEnd::failed});
      return rules::end_delivery(found, consumer, {end, odd_text()}, now_).transaction;
    }
    if (const Receipt* held = source.receipt_of("cli"); held != nullptr && dice_.one_in(2))
      return transaction_of(rules::acknowledge(found, held->id, local_caller(), now_));
    return transaction_of(rules::consume(found,
                                         {.consumer = dice_.pick({"cli", "editor"}),
                                          .hold = dice_.one_in(2),
                                          .checkpoint = perhaps_checkpoint()},
                                         local_caller(), store_.identity(), now_));
  }

  Transaction post() {
    json::Object request{{"type", dice_.pick({"eval_request", "resume_request"})},
                         {"idempotency_key", numbered("event", dice_.below(25))},
                         {"payload", {{"note", odd_text()}}}};
    if (!dice_.one_in(3)) request["session_id"] = session_;
    if (!dice_.one_in(3)) request["resource_id"] = numbered("ch", dice_.below(25));
    static const rules::EventTypes types = rules::built_in_event_types();
    return transaction_of(rules::post_event({}, *rules::intake_event(request, types, consumers()), {now_}));
  }

  Transaction on_event() {
    const auto keys = store_.list_events({.type = "eval_request"}).keys;
    if (keys.empty()) return {};
    const Found found =
        store_.look_up({.source = {{SubjectKind::event, dice_.pick(keys)}}, .session_id = session_});
    return dice_.one_in(8) && !found.event->pruned_at ? rules::prune(found, {now_}) : on_receipts(found);
  }

  Transaction on_token() {
    const std::string name = numbered("token", dice_.below(token_names));
    if (dice_.one_in(3))
      return transaction_of(rules::revoke_token({.token = store_.token_named(name)}, local_caller(), now_));
    const Token token{
        .id = name, .secret_hash = dice_.hex(16), .scopes = {"work"}, .limits = {{"reviewer"}, "ch"}};
    return transaction_of(rules::create_token({}, token, local_caller(), now_));
  }

  Transaction set_budget() {
    Cap cap;
    if (dice_.one_in(2)) cap.micros = dice_.between(0, 1000);
    if (dice_.one_in(2)) cap.tokens = dice_.between(0, 50000);
    return transaction_of(
        rules::set_budget({.account = store_.account(session_)}, cap, local_caller(), now_));
  }

  Store& store_;
  Dice& dice_;
  std::string session_ = dice_.pick(session_ids());
  WallTime now_{Millis(dice_.between(1, std::int64_t{1} << 41))};
};

std::string describe(const std::vector<Receipt>& receipts) {
  std::string line;
  for (const Receipt& receipt : receipts) {
    line += fmt::format(" {} {} {} {}", json::write(receipt_view(receipt)), name_of(receipt.effect),
                        receipt.result_hash, receipt.detail);
  }
  return line;
}

/// With what its view leaves out.
std::string describe(const Dossier& dossier) {
  const Handoff& handoff = dossier.handoff;
  std::string line = fmt::format(
      "{} {} {} {} {} {} {} {} {} {} {} {} {}", json::write(view_of(handoff, dossier.related, {})),
      handoff.key, handoff.revision, handoff.question_bytes, json::write(to_json(handoff.policy)),
      handoff.queued_at.time_since_epoch().count(), handoff.rest.count(), handoff.forgiven_attempts,
      handoff.payer, handoff.journal_head, fmt::join(handoff.owed, ","),
      handoff.result ? handoff.result->seal : "", describe(handoff.receipts));
  for (const Attempt& attempt : handoff.attempts) {
    const RequestKey claim = attempt.claim_key.value_or(RequestKey());
    line += fmt::format(
        " {} {} {} {} {} {} {} {} {} {}", json::write(rules::attempt_facts(attempt)), claim.key,
        claim.request, attempt.lease.count(), attempt.expires_at.time_since_epoch().count(), attempt.in_grace,
        attempt.is_handed_over, json::write(attempt.usage), attempt.detail, fmt::join(attempt.reasons, ","));
  }
  const Texts& texts = *dossier.texts;
  return fmt::format("{} {} {} {} {}", line, texts.question, texts.enclosures, texts.withheld, texts.output);
}

std::string describe(const Account& account) {
  return fmt::format("{} {} {} {} {} {} {} {}", json::write(view_of(account)), account.budget.id,
                     account.budget.key, account.budget.revision, account.budget.journal_head,
                     account.held.micros, account.held.tokens, account.unpriced_calls);
}

std::string describe(const JournalEntry& entry) {
  return fmt::format("{} {} {} {}", json::write(view_of(entry)), entry.sequence, entry.hash,
                     entry.chain_hash);
}

std::string describe(const Listed& page) {
  return fmt::format("{} then {}", fmt::join(page.keys, ","), page.resume_after.value_or(-1));
}

class Reader {
 public:
  Reader(Store& store, std::uint64_t seed) : store_(store), dice_(seed) {}

  std::vector<std::string> read() {
    for (const HandoffKey key : store_.gather(&Store::list, {.limit = INT32_MAX})) read_handoff(key);
    for (std::int64_t key = 1; key <= store_.last_event(); ++key) read_event(key);
    for (const std::string& id : session_ids()) read_session(id);
    read_records();
    read_totals();
    for (int i = 0; i < 25; ++i) read_lists();
    return std::move(lines_);
  }

 private:
  template <class... Values>
  void note(std::string_view what, const Values&... values) {
    std::string& line = lines_.emplace_back(what);
    ((line += fmt::format(" {}", values)), ...);
  }

  void read_history(SubjectKey subject, const std::vector<Receipt>& receipts = {}) {
    for (const JournalEntry& entry : store_.journal_of(subject)) note("entry", describe(entry));
    for (const Receipt& receipt : receipts) {
      const SubjectKey source = store_.find_receipt(receipt.id).value();
      note("receipt", name_of(source.kind), source.key);
    }
  }

  void read_handoff(HandoffKey key) {
    const Dossier dossier = store_.dossier(key, dice_.pick({Parts::all, Parts::all_but_question}));
    note("handoff", describe(dossier), store_.find(dossier.handoff.id).value_or(0),
         store_.has({SubjectKind::handoff, key}), store_.has({SubjectKind::handoff, key + 1}),
         store_.find(rules::derived_id(dossier.handoff)).value_or(0));
    read_history({SubjectKind::handoff, key}, dossier.handoff.receipts);
  }

  void read_event(std::int64_t key) {
    const Event event = store_.event(key);
    note("event", json::write(view_of(event, nullptr)), event.key, event.revision, event.caller,
         event.handoff.value_or(0), event.journal_head, json::write(json::array_of(event.owed)),
         describe(event.receipts), store_.payload(key), store_.find_event(event.id).value_or(0));
    read_history({SubjectKind::event, key}, event.receipts);
  }

  void read_session(const std::string& id) {
    const Session session = store_.session(id);
    const Account account = store_.account(id);
    note("session", session.id, session.key, session.revision, session.state_hash, session.journal_head,
         store_.state_of(session), store_.is_named(id), describe(account));
    read_history({SubjectKind::session, session.key});
    read_history({SubjectKind::budget, account.budget.key});
  }

  void read_records() {
    note("unpruned", describe(store_.list({.without_pruned = true})),
         describe(store_.list_events({.with_payload = true})),
         json::write(json::array_of(store_.owed_consumers())));
    for (const Session& session : store_.sessions(1, 3)) note("listed session", session.id);
    for (const Account& account : store_.accounts(1, 3)) note("listed account", describe(account));
    for (const Account& account : store_.largest_accounts(4)) note("large account", describe(account));
    for (const Token& token : store_.tokens(0, 100)) {
      note("token", json::write(view_of(token)), token.key, token.revision, token.journal_head,
           store_.token_named(token.id).value().secret_hash,
           store_.token_hashed(token.secret_hash).value().id);
      read_history({SubjectKind::token, token.key});
    }
    for (std::size_t i = 0; i < request_keys; ++i) {
      if (const auto memo = store_.memo(numbered("request", i)))
        note("memo", memo->key.key, memo->key.request, memo->status, json::write(memo->body));
    }
    for (const Observation& seen : store_.observations()) {
      note("observation", seen.route, seen.at.time_since_epoch().count(), seen.status, seen.code,
           seen.model.value_or("none"));
    }
    // Their numbers promise only an order.
    for (const Consumer& consumer : consumers()) {
      for (auto page = store_.deliveries(consumer.name, 0, 3); !page.empty();
           page = store_.deliveries(consumer.name, page.back().number, 3)) {
        for (const Delivery& delivery : page)
          note("delivery", name_of(delivery.source.kind), delivery.source.key);
      }
    }
    for (const std::int64_t number : store_.gather(&Store::list_open_effects, {.limit = INT32_MAX}))
      note("effect", number, json::write(view_of(store_.open_effect(number))));
  }

  void read_totals() {
    const Backlog backlog = store_.backlog();
    note("backlog", backlog.undelivered, backlog.in_doubt,
         backlog.oldest_queued.value_or(WallTime()).time_since_epoch().count(), store_.count(State::consumed),
         store_.count(State::cancelled));
    for (const auto& [state, count] : backlog.handoffs_by_state) note("count", state, count);
    for (const JournalRow& row : store_.journal(0, INT32_MAX))
      note("journal", describe(row.entry), name_of(row.about.kind), store_.has(row.about));
    note("head", store_.journal_head().sequence, store_.journal_head().chain_hash);
    for (const std::string& fault : store_.structural_faults()) note("fault", fault);
    const std::string absent("no\0ne", 5);
    note("absent", store_.find(absent).has_value(), store_.find_event(absent).has_value(),
         store_.find_receipt(absent).has_value(), store_.token_named(absent).has_value(),
         store_.is_named(absent), store_.has({SubjectKind::handoff, 0}),
         store_.has({SubjectKind::handoff, -1}));
  }

  template <class T>
  std::optional<T> perhaps(T value) {
    return dice_.one_in(4) ? std::optional(std::move(value)) : std::nullopt;
  }

  void read_lists() {
    const Limits limits{.resource_prefix = dice_.pick({"", "", "ch1"}),
                        .session_prefix = dice_.pick({"", "", "", "draft", "西", "%"})};
    const auto session = perhaps(dice_.pick(session_ids()));
    const std::int64_t after = dice_.one_in(2) ? 0 : dice_.between(1, 40);
    const std::int64_t limit = dice_.pick({2, 100});
    note("handoffs", describe(store_.list(
                         {perhaps(static_cast<State>(dice_.below(6))), session, perhaps<std::string>("tone"),
                          perhaps(numbered("ch", dice_.below(25))), dice_.pick({"", "", "ch2"}),
                          NamePart(dice_.pick({"", "", "H1"})), perhaps<std::string>("openai"),
                          perhaps<std::string>("cli"), dice_.one_in(3), false, dice_.one_in(3),
                          dice_.one_in(4), limits, after, limit, dice_.one_in(2)})));
    note("items",
         describe(store_.list_items({perhaps<std::string>("tone"), perhaps(numbered("ch", dice_.below(25))),
                                     dice_.one_in(2), limits, after, limit})));
    note("events",
         describe(store_.list_events({perhaps<std::string>("eval_request"), session, limits, after, limit})));
    note("effects",
         describe(store_.list_open_effects({perhaps(dice_.pick({Effect::pending, Effect::in_doubt})),
                                            perhaps<std::string>("mailer"), session, limits, after, limit})));
  }

  Store& store_;
  Dice dice_;
  std::vector<std::string> lines_;
};

}  // namespace

std::vector<Transaction> random_batch(Store& store, Dice& dice) {
  std::vector<Transaction> batch;
  for (const std::size_t size = 1 + dice.below(12); batch.size() < size;) {
    if (Transaction one = Work(store, dice).any(); !one.is_empty()) batch.push_back(std::move(one));
  }
  return batch;
}

std::vector<std::string> everything_in(Store& store, std::uint64_t seed) {
  return Reader(store, seed).read();
}

void require_same(const std::vector<std::string>& found, const std::vector<std::string>& expected) {
  const auto [one, other] = std::ranges::mismatch(found, expected);
  REQUIRE((one == found.end() ? "the end" : *one) == (other == expected.end() ? "the end" : *other));
}

std::string describe(const Transaction& transaction) {
  std::string line = fmt::format("{} {}", transaction.handoff,
                                 transaction.accounts.empty() ? "" : describe(transaction.accounts.back()));
  const auto add = [&](const auto& step) {
    if (step) line += fmt::format(" {} {}", step->after.key, step->entry.sequence);
  };
  add(transaction.change);
  for (const Change& consequence : transaction.consequences) add(&consequence);
  for (const Step<Item>& item : transaction.items) add(&item);
  add(transaction.event);
  add(transaction.session);
  add(transaction.token);
  add(transaction.budget);
  return line;
}

}  // namespace bailiff::test
