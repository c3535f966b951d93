// The operations on all the reviews that wait for one caller.

#include "api/operations/inbox.hpp"

#include "api/operations/handlers.hpp"
#include "persistence/store.hpp"

namespace bailiff::api {
namespace {

using VisitReview = std::function<void(const Handoff&, const rules::Review&)>;

/// Returns where the next page begins.
std::optional<HandoffKey> visit_reviews(Store& store, const HandoffFilter& filter, const Reviewer& reviewer,
                                        const VisitReview& visit) {
  const Listed listed = store.list(filter);
  for (const HandoffKey key : listed.keys) {
    const Handoff handoff = store.with_kin(store.handoff(key));
    const auto review = reviewer.review_of(handoff, handoff.attempts.back());
    if (review && review->is_listed()) visit(handoff, *review);
  }
  return listed.resume_after;
}

struct Availability {
  bool is_own = false;
  bool is_free = false;
};

Availability availability_of(const rules::Review& review, const Reviewer& reviewer) {
  const std::vector<std::string> holders = reviewer.holds->holders(review.seats(), reviewer.now());
  const bool is_own = std::ranges::count(holders, reviewer.caller.name) > 0;
  return {is_own, is_own || std::ranges::count(holders, "") > 0};
}

struct Inbox {
  bool wants_next = false;
  std::int64_t left = 0;
  std::int64_t free = 0;
  std::optional<std::string> next;
  /// One that the caller has open elsewhere, or had in a tab that has crashed.
  std::optional<std::string> own;

  void add(const Handoff& handoff, const rules::Review& review, const Reviewer& reviewer) {
    const auto [is_own, is_free] = availability_of(review, reviewer);
    ++left;
    free += is_free ? 1 : 0;
    if (is_own && !own) own = handoff.attempts.back().id;
    if (wants_next && !next && !is_own &&
        reviewer.holds->take(review.seats(), reviewer.caller.name, false, reviewer.now()))
      next = handoff.attempts.back().id;
  }
};

void go_through_inbox(const Exchange& exchange, const std::shared_ptr<Inbox>& inbox, HandoffKey after) {
  const auto read = [inbox, after, reviewer = Reviewer(exchange)](Store& store) {
    return visit_reviews(
        store, rules::with_people(reviewer.caller.limits, after), reviewer,
        [&](const Handoff& handoff, const rules::Review& review) { inbox->add(handoff, review, reviewer); });
  };
  exchange.read(read, [exchange, inbox](std::optional<HandoffKey> resume_after) {
    if (resume_after) return go_through_inbox(exchange, inbox, *resume_after);
    json::Object reply{{"left", inbox->left}, {"free", inbox->free}};
    if (inbox->wants_next) reply["attempt_id"] = json::string_or_null(inbox->next ? inbox->next : inbox->own);
    exchange.respond({200, std::move(reply)});
  });
}

}  // namespace

std::optional<rules::Review> Reviewer::review_of(const Handoff& handoff, const Attempt& attempt) const {
  if (!rules::may_review(caller, handoff, attempt, routes)) return std::nullopt;
  return rules::Review(caller, handoff, attempt, routes);
}

json::Array Reviewer::others_holding(const rules::Review& review) const {
  json::Array names;
  for (const std::string& name : holds->holders(review.seats(), now())) {
    if (!name.empty() && name != caller.name) names.emplace_back(is_attempt_caller(name) ? "a link" : name);
  }
  return names;
}

void add_review(json::Object& view, const Handoff& handoff, const Attempt& attempt) {
  const Handoff* panel = handoff.seated_on();
  view["review_id"] = rules::review_id_of(handoff);
  view["gate"] = panel != nullptr ? panel->gate : handoff.gate;
  view["expires_at"] = to_rfc3339(attempt.expires_at);
}

void list_reviews(Exchange& exchange) {
  const auto after = exchange.cursor();
  if (!after) return exchange.respond(refusal(after.error()));
  HandoffFilter filter = rules::with_people(exchange.caller.limits, *after);
  filter.limit = exchange.limit();
  const auto read = [filter, reviewer = Reviewer(exchange)](Store& store) {
    std::pair<json::Array, std::optional<HandoffKey>> page;
    page.second =
        visit_reviews(store, filter, reviewer, [&](const Handoff& handoff, const rules::Review& review) {
          const Attempt& attempt = handoff.attempts.back();
          json::Object view{{"attempt_id", attempt.id},
                            {"handoff_id", handoff.id},
                            {"resource_id", handoff.resource_id},
                            {"task_or_gate", handoff.gate},
                            {"question_bytes", handoff.question_bytes},
                            {"claimed_at", to_rfc3339(attempt.claimed_at)},
                            {"seats", review.seats().size()},
                            {"held_by", reviewer.others_holding(review)},
                            {"is_free", availability_of(review, reviewer).is_free}};
          add_review(view, handoff, attempt);
          page.first.emplace_back(std::move(view));
        });
    return page;
  };
  exchange.read(read, [exchange](std::pair<json::Array, std::optional<HandoffKey>> page) {
    json::Object reply{{"next_cursor", page.second ? exchange.cursor_after(*page.second) : json::Value()}};
    reply["reviews"] = std::move(page.first);
    exchange.respond({200, std::move(reply)});
  });
}

void get_inbox(Exchange& exchange) {
  go_through_inbox(exchange, std::make_shared<Inbox>(), 0);
}

void next_review(Exchange& exchange) {
  go_through_inbox(exchange, std::make_shared<Inbox>(Inbox{.wants_next = true}), 0);
}

}  // namespace bailiff::api
