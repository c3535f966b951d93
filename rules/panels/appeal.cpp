#include "rules/panels/appeal.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "platform/text.hpp"
#include "rules/answers/validation.hpp"
#include "rules/attempts/lifecycle.hpp"
#include "rules/authority/authority.hpp"
#include "rules/effects/consumption.hpp"
#include "rules/intake/asking.hpp"
#include "rules/panels/panel_rule.hpp"
#include "rules/standing/carrier.hpp"

namespace bailiff::rules {
namespace {

Reply reply_with_gate(const Handoff& appeal, int status, const std::vector<std::string>& ignored) {
  Reply reply = reply_to_asker(appeal, status, ignored);
  reply.body["task_or_gate"] = appeal.gate;
  return reply;
}

std::optional<Problem> check_appealable(const Dossier& dossier, const AppealTerms& terms) {
  const Handoff& handoff = dossier.handoff;
  if (handoff.ties && handoff.ties->seat_of) {
    return Problem{Code::wrong_state,
                   fmt::format("This is one vote of a panel. Appeal against the tally: `bailiff appeal {}`.",
                               text::shell_word(*handoff.ties->seat_of))};
  }
  if (handoff.aside() == Aside::measure)
    return Problem{Code::wrong_state, "This is a measurement, and no item stands by it. Appeal the item."};
  if (handoff.pruned) return pruned_handoff(handoff.id, "appealed");
  if (!handoff.semantic)
    return Problem{Code::wrong_state,
                   "Plain work has no verdict to appeal against. Submit it under a new id."};
  if (!handoff.result) {
    return Problem{
        Code::wrong_state,
        fmt::format("Handoff '{}' is {}, and has no verdict to appeal against. Wait for one, or retry it.",
                    handoff.id, name_of(handoff.state))};
  }
  if (text::trimmed(terms.reason).empty())
    return field_problem(Code::invalid_request, "/reason", "must say why the verdict is appealed");
  if (question_is_intact(dossier)) return std::nullopt;
  return Problem{Code::store_damaged,
                 "The stored question does not match its fingerprint. Run `bailiff check`."};
}

// The first askers stay, so that an author cannot hear the appeal, and what was withheld stays theirs.
void add_appellant(Handoff& appeal, const AppealTerms& terms, const Caller& caller) {
  const auto own = std::ranges::find(appeal.askers, caller.name, &Asker::caller);
  const Asker appellant{
      terms.session_id.value_or(own != appeal.askers.end() ? own->session_id : appeal.source_session_id()),
      caller.name};
  appeal.payer = std::ranges::find(appeal.askers, appellant) - appeal.askers.begin();
  if (appeal.payer == std::ssize(appeal.askers)) appeal.askers.push_back(appellant);
}

Expected<Decision> appeal_again(const Handoff& existing, const AppealTerms& terms, const Caller& caller,
                                WallTime now) {
  const Appeal& lodged = existing.ties->appeal.value();
  std::vector<std::string> ignored;
  if (lodged.reason_hash != hash_of(terms.reason)) ignored.emplace_back("reason");
  if (!terms.worker_class || *terms.worker_class == existing.worker_class)
    return Decision{reply_with_gate(existing, 200, ignored)};
  if (lodged.caller != caller.name || !existing.is_unanswered() || existing.pruned) {
    ignored.emplace_back("target_worker_class");
    return Decision{reply_with_gate(existing, 200, ignored)};
  }
  Handoff after = existing;
  after.worker_class = *terms.worker_class;
  const json::Array replaced = json::array_of({"target_worker_class"});
  json::Object facts{{"replaced", replaced}, {"routing_hash", routing_hash(after)}};
  Reply reply = reply_with_gate(existing, 200, ignored);
  reply.body["replaced"] = replaced;
  return Decision{std::move(reply),
                  {record(std::move(after), "rerouted", std::move(facts), {now, caller.name})}};
}

}  // namespace

Expected<Decision> appeal(const Found& found, const AppealTerms& terms, const Caller& caller,
                          const StoreIdentity& store, WallTime now) {
  const Dossier& dossier = found.dossier.value();
  // To refuse it would let anyone test guesses, and leave no record.
  AppealTerms kept = terms;
  for (const std::string& forbidden : forbidden_text_of(*dossier.texts))
    kept.reason = text::replaced(kept.reason, forbidden, "[…]");
  const Handoff& first = dossier.handoff;
  if (auto problem = check_reach(caller, first)) return *problem;
  if (auto problem = check_appealable(dossier, kept)) return *problem;
  Ties ties = first.ties ? *first.ties : Ties();
  if (const Handoff* existing = first.kin_named(ties.appealed_as.value_or(""));
      existing != nullptr && existing->ties)
    return appeal_again(*existing, kept, caller, now);
  if (first.panel() != nullptr && !kept.worker_class)
    return field_problem(Code::invalid_request, "/target_worker_class",
                         "is required to appeal against a panel: say who hears it, with --class");

  Handoff second = offshoot_of(first, name_of_appeal(first), kept.worker_class.value_or(first.worker_class));
  second.policy.delay = 0ms;
  second.ties =
      std::make_shared<const Ties>(Ties{.appeal = Appeal{first.id, caller.name, hash_of(kept.reason)}});
  add_appellant(second, kept, caller);
  const Submission submission{
      .handoff = second,
      .permissions = json::strings_of(json::member(read_part(dossier.texts->question), "permissions"))};
  if (auto problem = check_gate_length(second, "/handoff_id")) return *problem;
  if (auto problem = check_session(caller, second.paying_session())) return *problem;
  if (auto problem = check_authority(submission, caller)) return *problem;

  json::Object enclosures{{"appeal_reason", kept.reason}};
  const json::Value enclosed = read_part(dossier.texts->enclosures);
  if (const json::Value* references = json::find(enclosed, "relay_or_native_refs"))
    enclosures["relay_or_native_refs"] = *references;
  const auto texts = std::make_shared<const Texts>(
      Texts{dossier.texts->question, json::write(enclosures), dossier.texts->withheld});
  const Occasion occasion{now, caller.name};
  ties.appealed_as = second.id;
  // The same verdict may have been appealed under another name.
  if (auto problem = check_verdicts_intact(found.docket, first)) return *problem;
  const std::vector<Consumer> no_consumers;
  const std::vector<Route> no_routes;
  Carrier carrier(found.docket, {store, no_consumers, no_routes}, occasion);
  const Handoff lodged = carrier.begin(std::move(second), texts);
  carrier.add(record_ties(first, std::move(ties), "appealed", {}, occasion));
  return Decision{reply_with_gate(lodged, 201, {}), std::move(carrier).finish()};
}

}  // namespace bailiff::rules
