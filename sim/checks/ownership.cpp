#include <set>

#include "sim/checks/checks.hpp"

namespace bailiff::sim {
namespace {

/// A longer lease is timed across a restart by the wall clock, which may have been set.
constexpr Millis longest_timed_lease = 60s;

/// The first moment at which anyone outside could know that an attempt was over.
Millis known_to_be_over(const Observations& observed, const Trail& trail) {
  Millis first = Millis::max();
  for (const CallRecord* call : trail.calls) {
    const bool ended_it = call->operation != "heartbeat" && call->succeeded();
    if (ended_it || (trail.is_from_owner(*call) && at(call->reply, "/code") == "lease_lost"))
      first = std::min(first, call->ended);
  }
  const json::Value* next =
      list_at(*trail.handoff, "/attempts").if_contains(json::integer_at(*trail.attempt, "number"));
  if (next == nullptr) return first;
  const Trail& successor = observed.trails().at(text_at(*next, "/attempt_id"));
  for (const CallRecord* claim : successor.claims) first = std::min(first, claim->ended);
  for (const ReviewRecord* review : successor.reviews) first = std::min(first, review->began);
  return first;
}

/// The server takes a call after it was sent, so the lease runs for at least its length from then.
Millis promised_until(const Observations& observed, const Trail& trail) {
  const CallRecord& granted = *trail.claims.front();
  const json::Value& key = at(granted.request, "/request_key");
  Millis from = granted.began;
  for (const CallRecord* claim : observed.calls("claim")) {
    if (!key.is_null() && claim->caller == granted.caller &&
        json::member(claim->request, "request_key") == key)
      from = std::min(from, claim->began);
  }
  for (const CallRecord* call : trail.calls) {
    if (call->operation == "heartbeat" && call->succeeded()) from = std::max(from, call->began);
  }
  return from + Millis(json::integer_at(*trail.packet, "lease_ms"));
}

void check_grants(const Observations& observed, Findings& findings, const Trail& trail) {
  std::set<std::pair<std::string, std::string>> claimants;
  for (const CallRecord* claim : trail.claims)
    claimants.emplace(
        claim->caller,
        json::optional_string_at(claim->request, "request_key").value_or(std::to_string(claimants.size())));
  if (claimants.size() + trail.reviews.size() > 1)
    findings.require(false, "{} was handed out twice.", title_of(trail));

  if (trail.claims.empty() || at(*trail.attempt, "/code") != "lease_expired" ||
      Millis(json::integer_at(*trail.packet, "lease_ms")) > longest_timed_lease)
    return;
  const Millis early =
      promised_until(observed, trail) - std::min(known_to_be_over(observed, trail), Millis::max() / 2);
  // Clocks that count whole milliseconds can differ by one.
  findings.require(early <= 1ms, "The lease of {} expired at least {} ms early.", title_of(trail),
                   early.count());
}

}  // namespace

void check_one_owner(const Observations& observed, Findings& findings) {
  for (const auto& [id, trail] : observed.trails()) check_grants(observed, findings, trail);
  for (const json::Value& handoff : observed.stored.handoffs) {
    std::set<std::string> active;
    for (const json::Value* entry : observed.entries(text_at(handoff, "/handoff_id"))) {
      const std::string attempt = text_at(*entry, "/facts/attempt_id");
      at(*entry, "/facts/status") == "active" ? (void)active.insert(attempt) : (void)active.erase(attempt);
      findings.require(active.size() <= 1, "{} had two attempts running at once.", observed.name(attempt));
    }
  }
}

void check_fencing(const Observations& observed, Findings& findings) {
  for (const auto& [id, trail] : observed.trails()) {
    const Millis over = known_to_be_over(observed, trail);
    for (const CallRecord* call : trail.calls) {
      if (!call->succeeded()) continue;
      const bool is_owner = trail.claims.empty() || trail.is_from_owner(*call);
      if (!is_owner)
        findings.require(false, "{} made a {} on {}, whose lease it did not hold.", call->caller,
                         call->operation, title_of(trail));
      if (call->operation == "heartbeat" && call->began > over)
        findings.require(false, "The lease of {} was renewed after it had ended.", title_of(trail));
      if (is_answer(*call) && text_at(*trail.handoff, "/result/attempt_id") != id)
        findings.require(false, "The answer of {} was accepted, though another attempt has the result.",
                         title_of(trail));
    }
  }
  for (const json::Value& handoff : observed.stored.handoffs) {
    std::map<std::string, std::string> endings;
    for (const json::Value* entry : observed.entries(text_at(handoff, "/handoff_id"))) {
      const std::string attempt = text_at(*entry, "/facts/attempt_id");
      const std::string status = text_at(*entry, "/facts/status");
      if (attempt.empty() || (status == "active" && !endings.contains(attempt))) continue;
      const std::string& first = endings.emplace(attempt, status).first->second;
      findings.require(first == status, "An attempt at {} ended as {}, and later became {}.",
                       observed.name(attempt), first, status);
    }
  }
}

}  // namespace bailiff::sim
