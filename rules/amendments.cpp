#include "rules/amendments.hpp"

#include "rules/attempts/by_hand.hpp"
#include "rules/authority/authority.hpp"
#include "rules/effects/effects.hpp"
#include "rules/evidence/copies.hpp"
#include "rules/evidence/pruning.hpp"
#include "rules/intake/events.hpp"
#include "rules/intake/sessions.hpp"
#include "rules/panels/appeal.hpp"
#include "rules/spend/spend.hpp"
#include "rules/standing/items.hpp"

namespace bailiff::rules {
namespace {

Lookup with_session(Lookup lookup, const std::optional<Checkpoint>& checkpoint, const Caller& caller) {
  if (!checkpoint) return lookup;
  lookup.session_id = checkpoint->session_id;
  lookup.owner_of = owner_to_check(caller, checkpoint->session_id);
  return lookup;
}

struct ToRead {
  const Caller& caller;

  Lookup operator()(const Consumption& what) const {
    return with_session(
        what.kind == SubjectKind::event ? Lookup{.event_id = what.source_id} : Lookup{{what.source_id}},
        what.checkpoint, caller);
  }
  Lookup operator()(const Acknowledgement& what) const {
    return {.parts = Parts::all_but_question, .receipt_id = what.receipt_id};
  }
  Lookup operator()(const Settlement& what) const {
    return {.parts = Parts::all_but_question, .receipt_id = what.receipt_id, .with_call = true};
  }
  Lookup operator()(const Checkpoint& what) const { return with_session({}, what, caller); }
  Lookup operator()(const OutsideEvent& what) const { return {.event_id = what.event.id}; }
  Lookup operator()(const AppealTerms& what) const {
    return {.handoff = {what.handoff_id}, .with_docket = true};
  }
  Lookup operator()(const Departure& what) const {
    return {.limits = caller.limits, .item_name = what.resource_id};
  }
  Lookup operator()(const RelayExport& what) const { return {{what.handoff_id}}; }
  Lookup operator()(const NewCap& what) const {
    return {.token_name = token_of_account(what.account),
            .account_of = what.account,
            .with_caps_set = true,
            .owner_of = owner_to_check(caller, what.account)};
  }
  Lookup operator()(const Token& what) const { return {.token_name = what.id}; }
  Lookup operator()(const Revocation& what) const { return {.token_name = what.token_name}; }
  Lookup operator()(const TokenQuery& what) const { return {.token_name = what.token_name}; }
  Lookup operator()(const Erasure& what) const { return {.source = what.subject}; }
  Lookup operator()(const CopyErasure& what) const {
    if (what.subject.kind == SubjectKind::event) return {.source = what.subject};
    return {.session_id = what.id, .with_state = true};
  }
};

struct ToDecide {
  using Result = Expected<Decision>;

  const Caller& caller;
  const Found& found;
  const StoreIdentity& store;
  Occasion occasion;

  Result operator()(const Consumption& what) const {
    if (!found.dossier && !found.event) {
      return what.kind == SubjectKind::event
                 ? Problem{Code::not_found, "There is no such event. `bailiff event list` shows the ids."}
                 : no_such_handoff(what.source_id);
    }
    if (auto problem = check_session_owner(caller, found.owner)) return *problem;
    return consume(found, what, caller, store, occasion.at);
  }
  Result operator()(const Acknowledgement& what) const {
    return acknowledge(found, what.receipt_id, caller, occasion.at);
  }
  Result operator()(const Settlement& what) const { return settle(found, what, caller, occasion.at); }
  Result operator()(const Checkpoint& what) const {
    if (auto problem = check_session_owner(caller, found.owner)) return *problem;
    auto step = advance_session(found.session, what, occasion);
    if (!step) return step.error();
    Reply reply{200, {{"session_id", what.session_id}, {"version", step->after.revision}}};
    return Decision{std::move(reply), {.session = std::move(*step)}};
  }
  Result operator()(const OutsideEvent& what) const { return post_event(found, what, occasion); }
  Result operator()(const AppealTerms& what) const {
    if (!found.dossier) return no_such_handoff(what.handoff_id);
    return appeal(found, what, caller, store, occasion.at);
  }
  Result operator()(const Departure& what) const { return note_gone(found.namesakes, what, occasion); }
  Result operator()(const RelayExport& what) const {
    if (!found.dossier) return no_such_handoff(what.handoff_id);
    if (auto problem = check_reach(caller, found.dossier->handoff)) return *problem;
    if (auto problem = check_worker_class(caller, found.dossier->handoff.worker_class)) return *problem;
    return export_relay(*found.dossier, what.lease, store, occasion);
  }
  Result operator()(const NewCap& what) const {
    if (auto problem = check_session_owner(caller, found.owner)) return *problem;
    return set_budget(found, what.cap, caller, occasion.at);
  }
  Result operator()(const Token& what) const { return create_token(found, what, caller, occasion.at); }
  Result operator()(const Revocation& /*what*/) const { return revoke_token(found, caller, occasion.at); }
  Result operator()(const TokenQuery& /*what*/) const {
    return Decision{{found.token ? 200 : http_status(Code::not_found)}};
  }
  Result operator()(const Erasure& what) const {
    const Fate fate = found.dossier ? fate_of(found.dossier->handoff, what.terms)
                                    : fate_of(found.event.value(), what.terms);
    if (fate != Fate::erased) return Decision{{200, {{"kept", fate == Fate::needed ? 1 : 0}}}};
    return erased(what.terms.is_dry, what.copies);
  }
  Result operator()(const CopyErasure& what) const {
    if (found.event) return found.event->pruned_at ? Decision() : erased(what.is_dry, {});
    Transaction cleaning = without_copies(found.session, found.state, *what.copies, occasion);
    return Decision{{200, {{"checkpoints", cleaning.is_empty() ? 0 : 1}}},
                    what.is_dry ? Transaction() : std::move(cleaning)};
  }

  [[nodiscard]] Decision erased(bool is_dry, const std::optional<std::set<Hash>>& copies) const {
    const Handoff* handoff = found.dossier ? &found.dossier->handoff : nullptr;
    const std::int64_t open = handoff != nullptr
                                  ? open_effects_of(handoff->owed, handoff->receipts)
                                  : open_effects_of(found.event.value().owed, found.event.value().receipts);
    return {{200, {{handoff != nullptr ? "handoffs" : "events", 1}, {"open_effects", open}}},
            is_dry ? Transaction() : prune(found, occasion, copies)};
  }
};

}  // namespace

Lookup lookup_for(const Amend& call) {
  return std::visit(ToRead{call.caller}, *call.what);
}

Expected<Decision> decide(const Amend& call, const Found& found, const StoreIdentity& store, WallTime now) {
  return std::visit(ToDecide{call.caller, found, store, {now, call.caller.name}}, *call.what);
}

Lookup lookup_for(const Submit& call) {
  const Submission& submission = *call.submission;
  Lookup lookup{{submission.handoff.id}, submission.has_derived_id() ? Parts::all_but_question : Parts::all};
  if (submission.handoff.semantic) {
    lookup.handoff.push_back(submission.derived_id);
    lookup.submission = call.submission;
    lookup.limits = call.caller.limits;
  }
  if (call.checkpoint) lookup.submitted_checkpoint = hash_of_checkpoint(*call.checkpoint);
  return with_session(std::move(lookup), call.checkpoint, call.caller);
}

Expected<Decision> decide(const Submit& call, const Found& found, const Court& court, WallTime now) {
  const Submission& submission = *call.submission;
  // Under a given id it may be anyone's handoff. Under a derived one, the caller has just shown the question.
  if (found.dossier && found.dossier->handoff.id == submission.handoff.id && !submission.has_derived_id()) {
    if (auto problem = check_reach(call.caller, found.dossier->handoff)) return *problem;
  }
  if (auto problem = check_session_owner(call.caller, found.owner)) return *problem;
  return submit(found, submission, call.checkpoint, court, now);
}

}  // namespace bailiff::rules
