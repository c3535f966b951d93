#include <algorithm>
#include <csignal>

#include <fmt/core.h>

#include "cli/commands/handoffs/submit.hpp"
#include "cli/connection.hpp"
#include "cli/output/outcome.hpp"
#include "cli/output/report_file.hpp"
#include "cli/output/spend.hpp"
#include "json/write.hpp"

namespace bailiff::cli {
namespace {

constexpr Millis longest_poll = 60s;
constexpr Millis patience_with_server = 2min;
constexpr Millis patience_with_others_calls = 20s;
/// How many whole views, with their questions, are in memory at once.
constexpr std::size_t views_at_once = 32;

class Run {
 public:
  explicit Run(RunOptions how) : how_(std::move(how)) {}

  void carry_out(Client& client, std::vector<Input> inputs, bool outlast_restarts) {
    client_ = &client;
    entries_.resize(inputs.size());
    bar_.emplace();
    const std::string began_at = to_rfc3339(SystemClock().now().wall);
    const auto replies = submit_all(client, inputs);
    if (outlast_restarts) client.set_patience(patience_with_server);
    std::vector<RunEntry*> by_priority;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const std::string state = json::string_at(replies[i].body, "state");
      entries_[i] = {json::string_at(replies[i].body, "handoff_id"), inputs[i].fingerprint,
                     inputs[i].priority, state == "validated" || state == "consumed", began_at};
      by_priority.push_back(&entries_[i]);
      if (state == "failed" && how_.retry_failed) revive(entries_[i]);
    }
    client.finish();

    // The holder starts an attempt only for a handoff that is waited on, and starts the first ones at once.
    std::ranges::stable_sort(by_priority, std::greater(), &RunEntry::priority);
    for (RunEntry* entry : by_priority) await(*entry, true);
    client.finish();
    while (!appeals_.empty()) hear_appeals();
    bar_.reset();
  }

  /// Reads each handoff once more, as a receipt or a late reply has changed it since its result came.
  void conclude(bool as_json) {
    for (std::size_t first = 0; first < entries_.size(); first += views_at_once) {
      const auto group = std::span(entries_).subspan(first, std::min(views_at_once, entries_.size() - first));
      for (RunEntry& entry : group) {
        client_->send("get_handoff", {{"handoff_id", entry.id}, {"brief", !as_json}},
                      [&entry](api::Response response) { entry.view = body_of(std::move(response)); });
      }
      client_->finish();
      for (RunEntry& entry : group) {
        json::Object& view = entry.view.as_object();
        // This output goes to a consumer.
        view.stable_erase("private");
        view.stable_erase("forbidden_text");
        view["consume"] = entry.consume;
        if (as_json) print_json(json::write(view));
        if (as_json && !entry.refusal.empty()) complain(entry.refusal);
        view.erase("question");
      }
    }
  }

  void draw_progress() {
    if (bar_)
      bar_->draw(settled_, entries_.size(), fmt::format("{} passed, {} rejected", passed_, rejected_));
  }

  [[nodiscard]] const std::vector<RunEntry>& entries() const { return entries_; }

 private:
  /// No file can name an appeal, so the command that asked the question sees to it.
  void hear_appeals() {
    const auto appeals = std::exchange(appeals_, {});
    std::vector<RunEntry> all;
    std::vector<std::size_t> added;
    std::set<std::string> known;
    for (const RunEntry& entry : entries_) {
      all.push_back(entry);
      const auto appeal = appeals.find(entry.id);
      if (appeal == appeals.end()) continue;
      all.back().is_superseded = how_.accept_appeals;
      if (!known.insert(entry.id).second) continue;
      added.push_back(all.size());
      all.push_back({json::string_at(appeal->second, "handoff_id"), entry.fingerprint, entry.priority,
                     !json::member(appeal->second, "polarity").is_null(), entry.began_at});
      if (json::member(appeal->second, "state") == "failed" && how_.retry_failed) revive(all.back());
    }
    client_->finish();
    entries_ = std::move(all);
    for (const std::size_t place : added) await(entries_[place], true);
    client_->finish();
  }

  void revive(const RunEntry& entry) {
    client_->send("retry", client_->keyed("retry", {{"handoff_id", entry.id}}), [](api::Response response) {
      // Someone else has got it going, or else the report will say why it cannot go.
      const auto code = named<Code>(json::string_at(response.body, "code"));
      if (code != Code::wrong_state && code != Code::pruned) (void)body_of(std::move(response));
    });
  }

  void await(RunEntry& entry, bool unless_unavailable) {
    const json::Value request{{"handoff_id", entry.id},
                              {"wait_ms", longest_poll.count()},
                              {"brief", true},
                              {"unless_unavailable", unless_unavailable}};
    client_->send("get_handoff", request, [this, &entry](api::Response response) {
      const json::Value view = body_of(std::move(response));
      if (upshot_of(view) != Upshot::waiting) return settle(entry, view);
      const json::Value& waiting = json::member(view, "waiting");
      const auto cause = named<WaitCause>(json::string_at(waiting, "cause"));
      if (cause == WaitCause::rate_limit && mentioned_.emplace(name_of(*cause)).second)
        notify("Waiting: " + json::string_at(waiting, "reason"));
      if (!cause || !needs_a_person(*cause)) return await(entry, true);
      if (!how_.wait) return settle(entry, view);
      if (const auto [reason, is_new] = mentioned_.insert(json::string_at(waiting, "reason")); is_new)
        notify("Waiting: " + *reason);
      await(entry, false);
    });
  }

  void settle(RunEntry& entry, const json::Value& view) {
    ++settled_;
    passed_ += upshot_of(view) == Upshot::passed ? 1 : 0;
    rejected_ += upshot_of(view) == Upshot::rejected ? 1 : 0;
    if (json::member(view, "result").is_null()) return;
    // To cancel an appeal is to withdraw it.
    if (const json::Value& appeal = json::member(view, "appealed_as");
        !appeal.is_null() && json::member(appeal, "state") != "cancelled")
      appeals_[entry.id] = appeal;
    json::Object request{
        {"handoff_id", entry.id}, {"consumer", how_.consumer}, {"fingerprint", entry.fingerprint}};
    // With a receipt there already, nothing is written and no reply can be lost.
    const auto is_ours = [&](const json::Value& receipt) {
      return json::string_at(receipt, "consumer") == how_.consumer;
    };
    if (std::ranges::none_of(json::elements(json::member(view, "receipts")), is_ours))
      request = client_->keyed("consume", request);
    client_->send("consume", request, [&entry](const api::Response& response) {
      if (response.ok()) {
        entry.consume = json::member(response.body, "status");
      } else {
        entry.refusal = json::string_at(response.body, "detail");
      }
    });
  }

  RunOptions how_;
  Client* client_ = nullptr;
  std::vector<RunEntry> entries_;
  /// Those that have yet to be heard, by the id of what they appeal.
  std::map<std::string, json::Value> appeals_;
  std::optional<ProgressBar> bar_;
  std::set<std::string> mentioned_;
  std::size_t settled_ = 0;
  std::size_t passed_ = 0;
  std::size_t rejected_ = 0;
};

void check_consumer(const std::string& name) {
  json::Value request{{"handoff_id", "any"}, {"consumer", as_text(name)}};
  if (const auto problem = api::find_operation("consume")->input.admit(request))
    throw Failure(Exit::bad_input, "--" + problem->detail);
}

}  // namespace

Exit run(const Options& options, const InputOptions& input, const RunOptions& how) {
  check_consumer(how.consumer);
  if (how.report) check_report_file(*how.report);
  Place place = find_place(options, Dispatch::awaited);
  place.runtime_options.keeps_to_its_routes = true;
  const Cap cap = cap_in(how.budget);
  if (how.dry_run) return dry_run(options, std::move(place), input, how);
  std::vector<Input> inputs = read_inputs(options, input, !place.server);
  if (how.report) check_report_replaces_no_input(*how.report, options, place, input, inputs);
  std::set<std::string> sessions;
  for (const Input& one : inputs) sessions.insert(one.session_id);
  if (!how.budget.empty() && sessions.size() > 1) {
    throw Failure(
        Exit::bad_input,
        fmt::format(
            "A budget is one session's, and these handoffs are in {}. Put them all in one with --session ID.",
            sessions.size()));
  }
  Run job(how);
  with_client(
      std::move(place), {input.grants},
      [&](Client& client) {
        if (!how.budget.empty()) (void)put_budget(client, *sessions.begin(), cap);
        const Account before = options.json ? Account() : account_of(client, sessions);
        job.carry_out(client, std::move(inputs), !options.server.empty());
        job.conclude(options.json);
        if (!options.json) {
          const Account after = account_of(client, sessions);
          print_report(job.entries(), how.accept_flagged, [&] { print_cost(before, after); });
        }
        flush_output();
        if (how.report) write_report_file(*how.report, job.entries(), how.accept_flagged);
        // Nothing of this command's is left to lose, so from here on Ctrl-C simply ends it.
        for (const int signal : {SIGINT, SIGTERM}) (void)std::signal(signal, SIG_DFL);
        client.link().linger_on_leaving(patience_with_others_calls);
      },
      [&] { job.draw_progress(); });
  return exit_for(job.entries(), how.accept_flagged);
}

}  // namespace bailiff::cli
