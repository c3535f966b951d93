#include <set>

#include "sim/checks/checks.hpp"

namespace bailiff::sim {
namespace {

Amount amount_in(const json::Value& facts) {
  return {json::integer_at(facts, "micros"), json::integer_at(facts, "tokens")};
}

/// Follows the journal, and so knows what each session was charged when each call began.
class Books {
 public:
  explicit Books(Findings& findings) : findings_(findings) {}

  void read(const json::Value& entry) {
    if (at(entry, "/action") == "budget_set") caps_[text_at(entry, "/subject")] = at(entry, "/facts");
    const json::Value& cost = at(entry, "/facts/cost");
    if (cost.is_null()) return;
    const std::string session = text_at(cost, "/session");
    const Amount charge = amount_in(at(cost, at(cost, "/actual").is_null() ? "/reserved" : "/actual"));
    Amount& total = totals_[session];
    total = total + charge - std::exchange(charges_[text_at(entry, "/facts/attempt_id")], charge);
    if (at(entry, "/action") != "claimed") return;
    reserved_[text_at(entry, "/facts/attempt_id")] = charge;

    const std::int64_t micros = json::integer_at(caps_[session], "cap_micros", INT64_MAX);
    const std::int64_t tokens = json::integer_at(caps_[session], "cap_tokens", INT64_MAX);
    findings_.require(
        (charge.micros == 0 || total.micros <= micros) && (charge.tokens == 0 || total.tokens <= tokens),
        "A call began that could take session {} past its cap.", session);
    findings_.require(micros == INT64_MAX || !at(cost, "/price").is_null(),
                      "A call with no price began under the cap of session {}.", session);
  }

  Amount charge_of(const std::string& attempt_id) { return charges_[attempt_id]; }
  Amount reserved_for(const std::string& attempt_id) { return reserved_[attempt_id]; }

 private:
  Findings& findings_;
  std::map<std::string, json::Value> caps_;
  std::map<std::string, Amount> totals_;
  std::map<std::string, Amount> charges_;
  std::map<std::string, Amount> reserved_;
};

/// A reply that was cut off is not asked for again with as little room: on that route, or if a cap was the
/// cause, on any.
void check_limits(const Observations& observed, const json::Value& handoff, Findings& findings) {
  std::int64_t cut_at_cap = 0;
  std::map<std::string, std::int64_t> cut;
  for (const json::Value* entry : observed.entries(text_at(handoff, "/handoff_id"))) {
    if (at(*entry, "/action") == "retried" || at(*entry, "/action") == "reopened") cut.clear();
    const auto found = observed.trails().find(text_at(*entry, "/facts/attempt_id"));
    if (found == observed.trails().end() || at(*found->second.attempt, "/terms").is_null()) continue;
    const Trail& trail = found->second;
    const std::int64_t limit = json::integer_at(at(*trail.attempt, "/terms"), "output_limit");
    std::int64_t& cut_here = cut[carrier_of(*trail.attempt)];
    if (at(*entry, "/action") == "claimed" && limit <= std::max(cut_here, cut_at_cap))
      findings.require(false, "{} had no more room than a reply that was cut off.", title_of(trail));
    if (at(*entry, "/action") != "attempt_ended") continue;
    if (at(*entry, "/facts/code") == "truncated") cut_here = limit;
    if (at(*entry, "/facts/code") == "cut_at_cap") cut_at_cap = limit;
  }
}

}  // namespace

void check_spending(const Observations& observed, Findings& findings) {
  Books books(findings);
  for (const json::Value& entry : observed.stored.journal) books.read(entry);
  for (const ReviewRecord& review : observed.history.reviews) {
    const Trail& trail = observed.trails().at(text_at(review.packet, "/attempt_id"));
    const Amount charge = books.charge_of(trail.id);
    if (trail.is_stored() && (review.bill.micros > charge.micros || review.bill.tokens > charge.tokens))
      findings.require(false, "The provider billed more for {} than its session is charged.",
                       title_of(trail));
    const Amount reserved = books.reserved_for(trail.id);
    if (trail.is_stored() && (review.bill.micros > reserved.micros || review.bill.tokens > reserved.tokens))
      findings.require(false, "The provider billed more for {} than was reserved.", title_of(trail));
  }
  for (const json::Value& handoff : observed.stored.handoffs) check_limits(observed, handoff, findings);
  for (const CallRecord* call : observed.acknowledged("put_budget")) {
    const std::string session = text_at(call->request, "/session_id");
    const auto is_it = [&](const json::Value* entry) {
      return json::integer_at(at(*entry, "/facts"), "cap_micros") == to_micros(at(call->request, "/usd")) &&
             at(*entry, "/facts/cap_tokens") == at(call->request, "/tokens");
    };
    const bool is_none = at(call->request, "/usd").is_null() && at(call->request, "/tokens").is_null();
    findings.require(is_none || std::ranges::any_of(observed.entries(session, "budget_set"), is_it),
                     "A cap on session {} was acknowledged, and is not in the journal.", session);
  }
}

void check_routing(const Observations& observed, Findings& findings) {
  for (const json::Value& handoff : observed.stored.handoffs) {
    std::set<std::string> rejected_by;
    for (const json::Value* entry : observed.entries(text_at(handoff, "/handoff_id"))) {
      if (at(*entry, "/action") == "retried") rejected_by.clear();
      const auto found = observed.trails().find(text_at(*entry, "/facts/attempt_id"));
      if (found == observed.trails().end()) continue;
      const Trail& trail = found->second;
      const std::string route = text_at(*trail.attempt, "/provenance/route");
      const json::Value& code = at(*entry, "/facts/code");
      if (at(*entry, "/action") == "claimed" && rejected_by.contains(route))
        findings.require(false, "{} went to a route that had rejected the request.", title_of(trail));
      if (at(*entry, "/action") == "attempt_ended" && code == "request_rejected") rejected_by.insert(route);
      if (has({"rate_limited", "bad_key", "unreachable", "not_ready", "schema_refused", "cut_at_cap"},
              code) &&
          trail.status() != "released")
        findings.require(false, "{} was counted, though its route was to blame.", title_of(trail));
    }
  }
}

}  // namespace bailiff::sim
