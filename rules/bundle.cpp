#include "rules/bundle.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "messages/views.hpp"
#include "rules/audit.hpp"
#include "rules/findings.hpp"

namespace bailiff::rules {
namespace {

constexpr std::size_t most_seats = 16;

WallTime time_at(const json::Value& view, std::string_view name) {
  return from_rfc3339(json::string_at(view, name)).value_or(WallTime());
}

JournalEntry entry_from(const json::Value& view) {
  return {json::integer_at(view, "sequence"),
          time_at(view, "at"),
          json::string_at(view, "caller"),
          json::string_at(view, "action"),
          json::string_at(view, "subject"),
          json::members(json::member(view, "facts")),
          json::members(json::member(view, "trace")),
          json::string_at(view, "hash"),
          json::string_at(view, "chain_hash")};
}

/// A handoff that is being rebuilt. A bundle may come from anyone, so nothing here searches a list.
struct Rebuilt : Handoff {
  std::map<std::string, std::size_t> attempt_places;
  std::map<std::string, std::size_t> receipt_places;
};

/// The item whose id is `id`, which is added if it is not there.
template <class Item>
Item& item_with(std::vector<Item>& items, std::map<std::string, std::size_t>& places, const std::string& id) {
  const auto [place, is_new] = places.emplace(id, items.size());
  return is_new ? items.emplace_back(Item{.id = id}) : items[place->second];
}

void replay_attempt(Rebuilt& handoff, const JournalEntry& entry, const json::Value& facts) {
  Attempt& attempt =
      item_with(handoff.attempts, handoff.attempt_places, json::string_at(facts, "attempt_id"));
  if (attempt.number == 0) {
    attempt.number = std::ssize(handoff.attempts);
    attempt.claimed_at = entry.at;
  }
  attempt.owner = json::string_at(facts, "owner");
  attempt.status = named<AttemptStatus>(json::string_at(facts, "status")).value_or(AttemptStatus::failed);
  attempt.code = json::string_at(facts, "code");
  if (attempt.status != AttemptStatus::active && !attempt.ended_at) attempt.ended_at = entry.at;
  if (const auto* note = json::find(facts, "answer")) attempt.answer = answer_note_from(*note);
  if (const auto* note = json::find(facts, "late_answer")) attempt.late_answer = answer_note_from(*note);
  if (const auto* cost = json::find(facts, "cost")) attempt.cost = cost_from(*cost);
  if (const auto seal = json::optional_string_at(facts, "seal"))
    handoff.result = {
        .attempt_number = attempt.number, .hash = json::string_at(facts, "result_hash"), .seal = *seal};
}

void replay_receipt(Rebuilt& handoff, const JournalEntry& entry, const json::Value& facts) {
  Receipt& receipt =
      item_with(handoff.receipts, handoff.receipt_places, json::string_at(facts, "receipt_id"));
  if (receipt.consumer.empty()) receipt.recorded_at = entry.at;
  receipt.consumer = json::string_at(facts, "consumer");
  receipt.result_hash = json::string_at(facts, "result_hash");
  receipt.effect = named<Effect>(json::string_at(facts, "effect")).value_or(Effect::done);
}

void replay(Rebuilt& handoff, const JournalEntry& entry) {
  const json::Value facts = entry.facts;
  if (++handoff.revision == 1) {
    handoff.id = entry.subject;
    handoff.job_id = json::string_at(facts, "job_id");
    handoff.resource_id = json::string_at(facts, "resource_id");
    handoff.gate = json::string_at(facts, "task_or_gate");
    handoff.fingerprint = json::string_at(facts, "fingerprint");
    handoff.trace = entry.trace;
    handoff.created_at = entry.at;
  }
  handoff.journal_head = entry.hash;
  handoff.state = named<State>(json::string_at(facts, "state")).value_or(handoff.state);
  handoff.payer = json::integer_at(facts, "payer", handoff.payer);
  std::ranges::copy(askers_added_by(entry), std::back_inserter(handoff.askers));
  if (const auto* owed = json::find(facts, "owed_to")) handoff.owed = json::strings_of(*owed);
  if (const auto* ties = json::find(facts, "ties"))
    handoff.ties = std::make_shared<const Ties>(ties_from(*ties));
  if (const auto* pruned = json::find(facts, "pruned")) {
    handoff.pruned = pruning_from(*pruned);
    handoff.semantic = json::member(facts, "semantic") == true;
    handoff.independent = json::member(facts, "independent") == true;
  }
  if (json::find(facts, "attempt_id") != nullptr) replay_attempt(handoff, entry, facts);
  if (json::find(facts, "receipt_id") != nullptr) replay_receipt(handoff, entry, facts);
}

/// What the journal has only a hash of, or does not have, is taken from the view.
Dossier completed(Rebuilt handoff, const json::Value& view) {
  const json::Value& result = json::member(view, "result");
  handoff.worker_class = json::string_at(view, "target_worker_class");
  handoff.policy = policy_from(json::member(view, "policy"));
  for (const json::Value& shown : json::elements(json::member(view, "attempts"))) {
    const auto place = handoff.attempt_places.find(json::string_at(shown, "attempt_id"));
    if (place == handoff.attempt_places.end()) continue;
    Attempt* attempt = &handoff.attempts[place->second];
    attempt->provenance = provenance_from(json::member(shown, "provenance"));
    attempt->detail = json::string_at(shown, "detail");
    attempt->usage = json::member(shown, "usage");
    attempt->expires_at = time_at(shown, "expires_at");
  }
  for (const json::Value& shown : json::elements(json::member(view, "receipts"))) {
    const auto place = handoff.receipt_places.find(json::string_at(shown, "receipt_id"));
    if (place != handoff.receipt_places.end())
      handoff.receipts[place->second].detail = json::string_at(shown, "detail");
  }
  if (handoff.result) {
    handoff.result->verdict = json::member(result, "verdict");
    handoff.result->polarity =
        named<Polarity>(json::string_at(result, "polarity")).value_or(Polarity::neutral);
  }
  if (handoff.pruned) return {std::move(handoff), std::make_shared<const Texts>()};
  const json::Value& question = json::member(view, "question");
  handoff.semantic = json::find(question, "rubric") != nullptr;
  handoff.independent = json::find(question, "independent_gate") != nullptr;
  const json::Object enclosures{{"relay_or_native_refs", json::member(view, "relay_or_native_refs")},
                                {"appeal_reason", json::member(json::member(view, "appeal_of"), "reason")}};
  return {std::move(handoff),
          std::make_shared<const Texts>(Texts{.question = json::write(question),
                                              .enclosures = json::write(enclosures),
                                              .output = json::write(json::member(result, "output"))})};
}

class Check {
 public:
  Check(const json::Value& bundle, Findings& findings)
      : store_{json::string_at(bundle, "store_id")}, findings_(findings) {}

  /// The handoff is rebuilt from its journal, audited as in a store, and must then look as the bundle shows
  /// it.
  void add(const json::Value& item) {
    std::vector<JournalEntry> entries;
    Rebuilt replayed;
    for (const json::Value& entry : json::elements(json::member(item, "journal")))
      replay(replayed, entries.emplace_back(entry_from(entry)));
    const auto id = json::optional_string_at(item, "handoff_id");
    findings_.journal_entries += std::ssize(entries);
    if (replayed.askers.empty()) return findings_.note("its journal entries do not say who asked", id);
    Dossier dossier = completed(std::move(replayed), item);
    const auto faults = audit_handoff(dossier, entries, store_);
    for (const std::string& fault : faults) findings_.note(fault, id);
    if (faults.empty() && json::hash(bundle_item(dossier, entries)) != json::hash(item))
      findings_.note("it is not shown as its journal entries have it", id);
    findings_.count_result_and_receipts(dossier.handoff);
    std::string key = dossier.handoff.id;
    if (!handoffs_.emplace(std::move(key), std::move(dossier.handoff)).second)
      findings_.note("it is there twice", id);
    findings_.handoffs = std::ssize(handoffs_);
  }

  void check_ties() {
    for (const auto& [id, handoff] : handoffs_) {
      if (!handoff.ties) continue;
      for (const auto& [other, what] :
           {std::pair(handoff.ties->seat_of, "panel"), {handoff.ties->appealed_as, "appeal"}}) {
        if (other && !handoffs_.contains(*other)) findings_.note(fmt::format("its {} is missing", what), id);
      }
    }
    for (const auto& [id, handoff] : handoffs_) {
      if (handoff.panel() == nullptr) continue;
      if (handoff.panel()->seats.size() > most_seats) {
        findings_.note("it has more seats than a panel can", id);
        continue;
      }
      std::vector<Handoff> seats;
      for (const PanelSeat& seat : handoff.panel()->seats) {
        const auto found = handoffs_.find(seat.handoff_id);
        if (found == handoffs_.end() || !found->second.is_seat() || found->second.ties->seat_of != id)
          continue;
        // A seat is taken out, so that it cannot be counted twice.
        seats.push_back(std::exchange(found->second, {}));
      }
      Handoff panel = handoff;
      panel.kin = std::make_shared<const std::vector<Handoff>>(std::move(seats));
      for (const std::string& fault : audit_ties(panel)) findings_.note(fault, id);
    }
  }

 private:
  StoreIdentity store_;
  Findings& findings_;
  std::map<std::string, Handoff> handoffs_;
};

/// The members whose names are on that `side` of "handoffs", in canonical form and without braces.
std::string canonical_members(const json::Object& head, const auto& side) {
  json::Object part;
  for (const auto& member : head) {
    if (side(std::string_view(member.key()), std::string_view("handoffs"))) part.insert(member);
  }
  const std::string text = json::canonical(part);
  return text.substr(1, text.size() - 2);
}

}  // namespace

// How other handoffs stood is left out, as this one's journal could not vouch for it.
json::Object bundle_item(const Dossier& dossier, const std::vector<JournalEntry>& entries) {
  Handoff alone = dossier.handoff;
  alone.kin = nullptr;
  json::Object item = view_of(alone, {}, std::nullopt);
  for (const auto* name : {"waiting", "related"}) item.stable_erase(name);
  add_texts(item, *dossier.texts);
  if (json::Object* result = item["result"].if_object()) result->stable_erase("votes");
  json::Array& journal = item["journal"].emplace_array();
  for (const JournalEntry& entry : entries) journal.emplace_back(view_of(entry));
  return item;
}

// What is hashed is the canonical form of the bundle, with each item's hash in the place of the item.
BundleHasher::BundleHasher(const json::Object& head) {
  const std::string before = canonical_members(head, std::less());
  stream_.add(fmt::format(R"({{{}{}"handoffs":[)", before, before.empty() ? "" : ","));
}

void BundleHasher::add(const json::Value& item) {
  stream_.add(fmt::format(R"({}"{}")", std::exchange(has_items_, true) ? "," : "", json::hash(item)));
}

Hash BundleHasher::finish(const json::Object& head) {
  const std::string after = canonical_members(head, std::greater());
  stream_.add(fmt::format("]{}{}}}", after.empty() ? "" : ",", after));
  return stream_.finish();
}

Expected<json::Object> check_bundle(const json::Value& bundle) {
  if (json::string_at(bundle, "format") != bundle_format) {
    return Problem{
        Code::invalid_request,
        fmt::format("This is not a bundle of the format {}. `bailiff export` writes one; one from a newer "
                    "bailiff needs that to check it.",
                    bundle_format)};
  }
  Findings findings;
  Check check(bundle, findings);
  json::Object head;
  for (const auto& member : json::members(bundle)) {
    if (member.key() != "handoffs" && member.key() != "bundle_hash") head.insert(member);
  }
  BundleHasher hasher(head);
  const json::Value& items = json::member(bundle, "handoffs");
  for (const json::Value& item : json::elements(items)) {
    hasher.add(item);
    check.add(item);
  }
  // A page may end between a panel and its seats.
  if (json::member(bundle, "is_whole") != false) check.check_ties();
  if (!items.is_array() || hasher.finish(head) != json::string_at(bundle, "bundle_hash"))
    findings.note("its content does not match its bundle_hash");
  return findings.report();
}

}  // namespace bailiff::rules
