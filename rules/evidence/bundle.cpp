#include "rules/evidence/bundle.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "messages/views.hpp"
#include "rules/evidence/audit.hpp"
#include "rules/evidence/findings.hpp"
#include "rules/evidence/replay.hpp"
#include "rules/evidence/signature.hpp"
#include "rules/panels/panel_rule.hpp"

namespace bailiff::rules {
namespace {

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

/// What the journal has only a hash of, or does not have, is taken from the view.
Dossier rebuilt(const std::vector<JournalEntry>& entries, const json::Value& view) {
  Handoff handoff;
  Replay replay(handoff);
  for (const JournalEntry& entry : entries) replay.add(entry);
  const json::Value& result = json::member(view, "result");
  handoff.worker_class = json::string_at(view, "target_worker_class");
  handoff.policy = policy_from(json::member(view, "policy"));
  for (const json::Value& shown : json::elements(json::member(view, "attempts"))) {
    Attempt* attempt = attempt_named(handoff, json::string_at(shown, "attempt_id"));
    if (attempt == nullptr) continue;
    attempt->provenance = provenance_from(json::member(shown, "provenance"));
    attempt->detail = json::string_at(shown, "detail");
    attempt->usage = json::member(shown, "usage");
    attempt->expires_at = time_at(shown, "expires_at");
  }
  for (const json::Value& shown : json::elements(json::member(view, "receipts"))) {
    if (Receipt* receipt = replay.receipt(json::string_at(shown, "receipt_id")))
      receipt->detail = json::string_at(shown, "detail");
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
    for (const json::Value& entry : json::elements(json::member(item, "journal")))
      entries.push_back(entry_from(entry));
    const auto id = json::optional_string_at(item, "handoff_id");
    findings_.journal_entries += std::ssize(entries);
    Dossier dossier = rebuilt(entries, item);
    if (dossier.handoff.askers.empty()) return findings_.note("its journal entries do not say who asked", id);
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
      if (std::ssize(handoff.panel()->seats) > most_seats) {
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
  for (json::Value& attempt : item["attempts"].as_array()) attempt.as_object().stable_erase("terms");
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
    if (member.key() != "handoffs" && member.key() != "bundle_hash" && member.key() != "signature")
      head.insert(member);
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
  const json::Value* signature = json::find(bundle, "signature");
  const auto signer =
      signature != nullptr ? signer_of(json::string_at(bundle, "bundle_hash"), *signature) : std::nullopt;
  if (signature != nullptr && !signer) findings.note("its signature is wrong");
  json::Object report = findings.report();
  if (signer && report.at("ok") == true) report["signed_by"] = *signer;
  return report;
}

}  // namespace bailiff::rules
