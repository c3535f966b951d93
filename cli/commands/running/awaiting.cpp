#include "cli/commands/running/awaiting.hpp"

#include <fmt/core.h>

#include "cli/connection.hpp"
#include "cli/output/outcome.hpp"

namespace bailiff::cli {
namespace {

constexpr Millis longest_poll = 60s;
/// Each wait takes memory at both ends. This many keep any route busy.
constexpr std::size_t most_waits_out = 1024;
constexpr std::size_t many_waits = 64;
constexpr Millis time_to_gather = 80ms;
constexpr Millis time_to_take = 20ms;

}  // namespace

void Awaiting::add(Entries& entries, const PackedHash& fingerprint, bool has_failed) {
  const Wait wait{&entries, entries.size() - 1, &fingerprint};
  if (has_failed && how_.retry_failed) {
    revive(wait);
  } else {
    due_.push_back(wait);
  }
  ++open_;
  ++total_;
}

void Awaiting::finish() {
  client_.finish();
  bar_.emplace();
  for (auto gathered = std::chrono::steady_clock::now(); open_ > 0;) {
    for (; !due_.empty() && out_ < most_waits_out; due_.pop_front()) await(due_.front(), true);
    client_.step();
    // Results that are taken many at a time share a commit, and cost far less than one by one.
    if (const auto now = std::chrono::steady_clock::now();
        out_ > many_waits && now - gathered > time_to_take) {
      if (consuming_ < many_waits) std::this_thread::sleep_for(time_to_gather);
      gathered = std::chrono::steady_clock::now();
    }
    if (open_ == 0) look_again();
    show_progress();
  }
  client_.finish();
  bar_.reset();
}

// An answer shows what a call really needs, so the cap may now have room for one that it had none for.
void Awaiting::look_again() {
  for (const auto& [wait, results] : std::exchange(at_the_cap_, {})) {
    if (results == results_) continue;
    due_.push_back(wait);
    ++open_;
  }
}

void Awaiting::show_progress() {
  if (const auto now = std::chrono::steady_clock::now(); now - cost_asked_ > 500ms) {
    cost_asked_ = now;
    bill_.ask_cost([this](const std::string& cost) { cost_ = cost.empty() ? "" : cost + " so far, "; });
  }
  bar_.value().draw(total_ - open_, total_,
                    fmt::format("{}{} passed, {} rejected", cost_, passed_, rejected_));
}

void Awaiting::revive(Wait wait) {
  client_.send("retry", client_.keyed("retry", {{"handoff_id", wait.entry().id}}),
               [this, wait](api::Response response) {
                 // Someone else has got it going, or else the report will say why it cannot go.
                 const auto code = named<Code>(json::string_at(response.body, "code"));
                 if (code != Code::wrong_state && code != Code::pruned) (void)body_of(std::move(response));
                 due_.push_back(wait);
               });
}

void Awaiting::await(Wait wait, bool unless_unavailable) {
  const json::Value request{{"handoff_id", wait.entry().id},
                            {"wait_ms", longest_poll.count()},
                            {"brief", true},
                            {"unless_unavailable", unless_unavailable}};
  out_ += unless_unavailable ? 1 : 0;
  client_.send("get_handoff", request, [this, wait, unless_unavailable](api::Response response) {
    out_ -= unless_unavailable ? 1 : 0;
    const json::Value view = body_of(std::move(response));
    if (upshot_of(view) != Upshot::waiting) return settle(wait, view);
    const json::Value& waiting = json::member(view, "waiting");
    const auto cause = named<WaitCause>(json::string_at(waiting, "cause"));
    if (cause == WaitCause::rate_limit && mentioned_.emplace(name_of(*cause)).second)
      notify("Waiting: " + json::string_at(waiting, "reason"));
    if (!cause || !is_long(*cause)) return await(wait, true);
    if (!how_.wait && cause == WaitCause::budget_reached) at_the_cap_.emplace_back(wait, results_);
    if (!how_.wait) return settle(wait, view);
    if (const auto [reason, is_new] = mentioned_.insert(json::string_at(waiting, "reason")); is_new)
      notify("Waiting: " + *reason);
    await(wait, false);
  });
}

void Awaiting::settle(Wait wait, const json::Value& view) {
  --open_;
  passed_ += upshot_of(view) == Upshot::passed ? 1 : 0;
  rejected_ += upshot_of(view) == Upshot::rejected ? 1 : 0;
  if (json::member(view, "result").is_null()) return;
  ++results_;
  if (is_carried(view)) wait.entry().is_carried = true;
  consume(wait, view);
  // No file can name an appeal, so the command that asked the question sees to it.
  const json::Value* appeal = appeal_in(view);
  if (appeal == nullptr) return;
  wait.entries->push_back(
      {json::string_at(*appeal, "handoff_id"), !json::member(*appeal, "polarity").is_null()});
  add(*wait.entries, *wait.fingerprint, json::member(*appeal, "state") == "failed");
}

void Awaiting::consume(Wait wait, const json::Value& view) {
  const auto is_ours = [&](const json::Value& receipt) {
    return json::string_at(receipt, "consumer") == how_.consumer;
  };
  const bool has_receipt = std::ranges::any_of(json::elements(json::member(view, "receipts")), is_ours);
  // A verdict stands for its question even where its text has been erased.
  if (is_pruned(view) && (json::string_at(view, "fingerprint") != wait.fingerprint->text() ||
                          (!has_receipt && is_carried(view)))) {
    wait.entry().needs_no_receipt = true;
    return;
  }
  json::Object request{{"handoff_id", wait.entry().id},
                       {"consumer", how_.consumer},
                       {"fingerprint", wait.fingerprint->text()}};
  // With a receipt there already, nothing is written and no reply can be lost.
  if (!has_receipt) request = client_.keyed("consume", request);
  ++consuming_;
  client_.send("consume", request, [this, wait](const api::Response& response) {
    --consuming_;
    if (response.ok()) {
      wait.entry().consume = json::member(response.body, "status");
    } else {
      wait.entry().refusal = json::string_at(response.body, "detail");
    }
  });
}

}  // namespace bailiff::cli
