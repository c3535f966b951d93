#include "rules/standing/submit.hpp"

#include <algorithm>

#include "rules/intake/asking.hpp"
#include "rules/intake/intake.hpp"
#include "rules/intake/sessions.hpp"
#include "rules/ledger/placing.hpp"
#include "rules/panels/panel_rule.hpp"
#include "rules/standing/items.hpp"

namespace bailiff::rules {
namespace {

/// Whoever follows a handoff asks it too: they may not answer it at an independent gate, their cap covers it,
/// and if they asked first they may correct how it is carried.
Transaction asked_through(const Dossier& origin, Submission submission, WallTime now) {
  submission.handoff.id = submission.derived_id = origin.handoff.id;
  submission.texts = origin.texts;
  submission.forbidden_text.clear();
  auto decision = ask_again(origin, submission, now);
  return decision ? std::move(decision->transaction) : Transaction();
}

/// `own` is null if it is new.
Expected<Decision> ask_or_carry(const Dossier* own, const Submission& submission, const Docket& docket,
                                const Court& court, const Occasion& occasion) {
  auto decision = own != nullptr ? ask_again(*own, submission, occasion.at) : Decision();
  if (!decision) return decision;
  Transaction& transaction = decision->transaction;
  Handoff after;
  if (own == nullptr) {
    Carrier carrier(docket, court, occasion);
    after = carrier.begin(submission.handoff, submission.texts);
    transaction = std::move(carrier).finish();
    if (!submission.has_derived_id()) transaction.change.value().question_id = submission.derived_id;
    decision->reply = reply_to_asker(after, 201, {});
  } else if (own->handoff.is_following() || (!own->handoff.is_seat() && docket.cases.size() > 1)) {
    const auto* corrected = transaction.change ? transaction.change->texts.get() : nullptr;
    const Texts texts{submission.texts->question, own->texts->enclosures,
                      corrected != nullptr ? corrected->withheld : own->texts->withheld};
    after = as_left_by(transaction, own->handoff);
    Carrier carrier(docket, court, occasion, std::move(transaction));
    after = carrier.catch_up(std::move(after), texts);
    transaction = std::move(carrier).finish();
    decision->reply.body["state"] = name_of(after.state);
  }
  if (const Dossier* origin = after.is_following() ? docket.find(after.ties->follows.value()) : nullptr;
      origin != nullptr && !origin->handoff.result)
    append(transaction, asked_through(*origin, submission, occasion.at));
  return decision;
}

Expected<Decision> submit_job(const Found& found, const Submission& submission, const Court& court,
                              const Occasion& occasion) {
  const Handoff& wanted = submission.handoff;
  if (found.dossier && !submission.has_derived_id()) {
    if (auto repeat = ask_again(*found.dossier, submission, occasion.at); !repeat) return repeat;
  }
  if (auto problem = check_verdicts_intact(found.docket, wanted)) return *problem;
  const Seeker seeker{wanted, submission.forbidden_text, found.docket, court.routes};
  const std::string gate = submission.item ? seeker.gate_to_ask() : wanted.gate;
  Expected<Decision> decision = Decision();
  if (gate != wanted.gate) {
    Submission later = submission;
    move_to_gate(later, gate);
    if (auto problem = check_gate_length(later.handoff, "/task_or_gate")) return *problem;
    decision = ask_or_carry(seeker.own_at(gate), later, found.docket, court, occasion);
  } else if (submission.item && found.erased_reject && !submission.item->asks_erased) {
    decision->reply = reply_to_asker(found.erased_reject->handoff, 200, {});
  } else {
    decision = ask_or_carry(found.dossier ? &*found.dossier : seeker.own_at(gate), submission, found.docket,
                            court, occasion);
  }
  if (decision && submission.records_its_item()) record_item(*decision, found, submission, gate, occasion);
  return decision;
}

}  // namespace

Expected<Decision> submit(const Found& found, const Submission& submission,
                          const std::optional<Checkpoint>& checkpoint, const Court& court, WallTime now) {
  const Occasion occasion{now, submission.handoff.askers.at(0).caller};
  std::optional<Found> with_ledger;
  if (!submission.recorded.empty()) add_to_docket(with_ledger.emplace(found).docket, submission.recorded);
  auto decision = submission.handoff.semantic
                      ? submit_job(with_ledger ? *with_ledger : found, submission, court, occasion)
                  : found.dossier ? ask_again(*found.dossier, submission, now)
                                  : ask(submission, now);
  if (!decision || !checkpoint || found.checkpoint_was_submitted) return decision;
  auto step = advance_session(found.session, *checkpoint, occasion);
  if (!step) return step.error();
  decision->transaction.session = std::move(*step);
  decision->transaction.submitted_checkpoint = hash_of_checkpoint(*checkpoint);
  return decision;
}

Handoff Foreseen::with_kin(Handoff handoff) const {
  std::vector<Handoff> kin;
  for (const Dossier& one : docket.cases) {
    if (one.handoff.resource_id == handoff.resource_id && one.handoff.fingerprint == handoff.fingerprint &&
        (one.handoff.id == handoff.id ||
         (!is_ruling(one.handoff) && one.handoff.gate.starts_with(handoff.gate + "#") &&
          one.handoff.gate.rfind('#') == handoff.gate.size())))
      kin.push_back(one.handoff);
  }
  handoff.kin = handoff.ties ? std::make_shared<const std::vector<Handoff>>(std::move(kin)) : nullptr;
  return handoff;
}

Expected<Foreseen> foresee(Found found, const Submission& submission, const std::vector<Route>& routes) {
  static const StoreIdentity any_store;
  static const std::vector<Consumer> none;
  add_to_docket(found.docket, submission.recorded);
  auto decision = submit(found, submission, {}, {any_store, none, routes}, {});
  if (!decision) return decision.error();
  Transaction& transaction = decision->transaction;
  Foreseen after{.handoff_id = std::string(json::string_of(decision->reply.body["handoff_id"])),
                 .docket = std::move(found.docket),
                 .changes_nothing = transaction.is_empty(),
                 .ignored = std::move(decision->reply.body["ignored"])};
  if (!transaction.items.empty()) {
    after.item = std::move(transaction.items.back().after);
  } else if (submission.records_its_item()) {
    after.item = *item_continued(found.namesakes, submission);
  }
  std::vector<Dossier>& cases = after.docket.cases;
  if (found.erased_reject) cases.push_back(std::move(*found.erased_reject));
  for (Change* change : transaction.changes()) {
    auto own = std::ranges::find(cases, change->after.id, [](const Dossier& one) { return one.handoff.id; });
    if (own == cases.end()) own = cases.insert(own, {{}, std::make_shared<const Texts>()});
    if (change->texts && !change->texts->output.empty()) own->texts = change->texts;
    own->handoff = std::move(change->after);
  }
  return after;
}

}  // namespace bailiff::rules
