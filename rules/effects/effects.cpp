#include "rules/effects/effects.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "messages/views.hpp"
#include "platform/ensure.hpp"

namespace bailiff::rules {
namespace {

Expected<Receipt> receipt_for(const Found& found, const std::string& id, const Caller& caller) {
  if (!found.dossier && !found.event) {
    return Problem{
        Code::not_found,
        fmt::format("There is no receipt '{}'. `bailiff effects` lists the unconfirmed ones.", id)};
  }
  const Source source(found);
  if (auto problem = source.check_reach(caller)) return *problem;
  const auto receipt = std::ranges::find(source.receipts(), id, &Receipt::id);
  ensure(receipt != source.receipts().end(), "a receipt is among its source's");
  return *receipt;
}

/// Commits nothing if the receipt is like that already.
Decision moved(const Found& found, Receipt receipt, Effect effect, const std::string& detail,
               std::string action, const Occasion& occasion) {
  const bool is_same = receipt.effect == effect && receipt.detail == detail;
  receipt.effect = effect;
  receipt.detail = detail;
  Decision decision{{200, receipt_view(receipt)}};
  if (!is_same) decision.transaction = Source(found).put(std::move(receipt), std::move(action), occasion);
  return decision;
}

/// Null if the consumer may be called.
const char* why_not_to_call(const Found& found, const Consumer& consumer, const StoreIdentity& store) {
  const Source source(found);
  const Receipt* existing = source.receipt_of(consumer.name);
  if (source.is_pruned()) return "Its text was erased before the consumer had confirmed it.";
  if (consumer.idempotent) return nullptr;
  if (existing != nullptr)
    return existing->effect == Effect::calling ? "bailiff died during the call." : nullptr;
  return found.dossier && found.dossier->handoff.key <= store.last_restored ? called_since_backup : nullptr;
}

}  // namespace

Expected<Decision> acknowledge(const Found& found, const std::string& receipt_id, const Caller& caller,
                               WallTime now) {
  auto receipt = receipt_for(found, receipt_id, caller);
  if (!receipt) return receipt.error();
  if (receipt->effect == Effect::done) return Decision{{200, receipt_view(*receipt)}};
  if (Source(found).is_owed_to(receipt->consumer)) {
    return Problem{Code::wrong_state,
                   "This is a configured consumer's receipt, which its own answer acknowledges. If its "
                   "effect is in doubt, settle it."};
  }
  return moved(found, std::move(*receipt), Effect::done, "", "acknowledged", {now, caller.name});
}

Expected<Decision> settle(const Found& found, const Settlement& settlement, const Caller& caller,
                          WallTime now) {
  const auto& [receipt_id, call, applied] = settlement;
  auto receipt = receipt_for(found, receipt_id, caller);
  if (!receipt) return receipt.error();
  if (receipt->effect == Effect::in_doubt && call != found.call) {
    return Problem{
        .code = Code::version_conflict,
        .detail = fmt::format(
            "It is call {0} of this effect that is in doubt now, and not call {1}. Nothing was changed. "
            "Find out whether that one took place, and settle it by its number: --call {0}.",
            found.call, call),
        .extra = {{"call", found.call}}};
  }
  const bool awaits_call = receipt->effect == Effect::pending && Source(found).is_owed_to(receipt->consumer);
  if ((receipt->effect == Effect::in_doubt || awaits_call) && Source(found).is_pruned()) {
    return moved(found, std::move(*receipt), Effect::done,
                 applied ? "" : "It was not applied, and its text has been erased.", "settled",
                 {now, caller.name});
  }
  const Effect settled = applied || Source(found).is_pruned() ? Effect::done : Effect::pending;
  if (receipt->effect == Effect::in_doubt)
    return moved(found, std::move(*receipt), settled, "", "settled", {now, caller.name});
  // A repeat, after a lost reply.
  if (Source(found).is_owed_to(receipt->consumer) && effect_view(receipt->effect) == name_of(settled))
    return Decision{{200, receipt_view(*receipt)}};
  return Problem{Code::wrong_state, fmt::format("This effect is {}, not in doubt, so there is nothing to "
                                                "settle. A receipt that you hold is confirmed by ack.",
                                                effect_view(receipt->effect))};
}

Transaction hold_in_doubt(const Found& found, const std::string& consumer, const std::string& why,
                          const StoreIdentity& store, WallTime now) {
  const Source source(found);
  const Receipt* existing = source.receipt_of(consumer);
  Receipt receipt = existing != nullptr ? *existing : source.new_receipt(consumer, store, now);
  receipt.effect = Effect::in_doubt;
  receipt.detail = why;
  return source.put(std::move(receipt), existing != nullptr ? "effect_in_doubt" : "consumed", {now});
}

Expected<Decision> begin_delivery(const Found& found, const Consumer& consumer, const StoreIdentity& store,
                                  WallTime now) {
  const Source source(found);
  const Receipt* existing = source.receipt_of(consumer.name);
  if (existing != nullptr && (existing->effect == Effect::done || existing->effect == Effect::in_doubt))
    return Decision();
  if (const char* why = why_not_to_call(found, consumer, store))
    return Decision{{}, hold_in_doubt(found, consumer.name, why, store, now)};
  if (auto problem = source.check_intact()) return *problem;
  Receipt receipt = existing != nullptr ? *existing : source.new_receipt(consumer.name, store, now);
  Decision decision{source.reply_with(receipt)};
  if (existing != nullptr && consumer.idempotent) return decision;
  if (!consumer.idempotent) receipt.effect = Effect::calling;
  decision.transaction =
      source.put(std::move(receipt), existing == nullptr ? "consumed" : "effect_started", {now});
  return decision;
}

Decision end_delivery(const Found& found, const Consumer& consumer, const DeliveryOutcome& outcome,
                      WallTime now) {
  const Receipt* receipt = Source(found).receipt_of(consumer.name);
  ensure(receipt != nullptr, "a consumer is called only once it has a receipt");
  // Its text was erased during the call, and a person has settled it.
  if (receipt->effect == Effect::done) return {{200, receipt_view(*receipt)}};
  if (outcome.end == DeliveryEnd::succeeded)
    return moved(found, *receipt, Effect::done, "", "acknowledged", {now});
  if (outcome.end == DeliveryEnd::never_began || consumer.idempotent)
    return moved(found, *receipt, Effect::pending, outcome.detail, "effect_deferred", {now});
  return moved(found, *receipt, Effect::in_doubt, outcome.detail, "effect_in_doubt", {now});
}

}  // namespace bailiff::rules
