#include <future>

#include <fmt/core.h>

#include "adapters/command.hpp"
#include "cli/connection.hpp"
#include "cli/output/outcome.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

constexpr std::int64_t poll_ms = 30000;
constexpr int heartbeats_per_lease = 3;
constexpr std::size_t partial_bytes = std::size_t{1} << 20;
constexpr Millis glance = 50ms;
/// An answer in hand is worth waiting out a server's restart for.
constexpr Millis patience_with_an_answer = 10min;
constexpr Millis patience_when_stopping = 2s;

struct GoHome : std::exception {};

/// What the desks of one worker share.
struct Shift {
  const Options& options;
  const WorkerOptions& how;
  const Adapter& adapter;
  std::string session_id;
  std::atomic<bool> is_over = false;

  [[nodiscard]] bool is_ending() const { return is_over || is_stop_asked(); }
};

/// Works on one attempt at a time, on a thread of its own.
class Desk {
 public:
  Desk(Shift& shift, std::unique_ptr<Link> link)
      : shift_(shift), how_(shift.how), client_(std::move(link), [this] { check_for_end(); }) {}

  void work() {
    // The first claim does not wait, so that a wrong address or token shows at once.
    for (std::int64_t wait_ms = 0; !shift_.is_ending(); wait_ms = how_.until_idle ? 0 : poll_ms) {
      const json::Object claim{{"worker_class", as_text(how_.worker_class)},
                               {"worker_session_id", as_text(shift_.session_id)},
                               {"capabilities", texts_of(how_.capabilities)},
                               {"lease_ms", how_.lease_ms ? json::Value(*how_.lease_ms) : json::Value()},
                               {"wait_ms", wait_ms}};
      const json::Value claimed = body_of(client_.call("claim", client_.keyed("claim", claim)));
      client_.set_patience(patience_with_an_answer);
      const json::Array& leases = json::elements(json::member(claimed, "attempts"));
      if (leases.empty() && how_.until_idle) return;
      for (const json::Value& lease : leases) attempt(lease);
    }
  }

 private:
  // With a lease in hand, a stop first gives it back, or delivers its answer.
  void check_for_end() {
    if (!shift_.is_ending()) return;
    if (!has_lease_) throw GoHome();
    client_.set_patience(patience_when_stopping);
  }

  void attempt(const json::Value& lease) {
    has_lease_ = true;
    const json::Object proof{{"attempt_id", json::member(lease, "attempt_id")},
                             {"lease_token", json::member(lease, "lease_token")}};
    const Outcome outcome = run_command(lease, proof);
    if (const auto* answer = std::get_if<Answer>(&outcome)) {
      complete(lease, proof, *answer);
    } else {
      give_up(lease, proof, std::get<bailiff::Failure>(outcome));
    }
    has_lease_ = false;
  }

  void complete(const json::Value& lease, const json::Object& proof, const Answer& answer) {
    json::Object request = proof;
    request.insert({{"fingerprint", json::member(lease, "fingerprint")},
                    {"text", text_of(answer)},
                    {"provenance", json::Object{{"provider", text_or_null(how_.provider)},
                                                {"model", text_or_null(how_.model)}}}});
    const api::Response response = client_.call("complete", std::move(request));
    const std::string code = json::string_at(response.body, "code");
    if (response.ok() || (code != name_of(Code::too_large) && code != name_of(Code::invalid_request)))
      return report(lease, "complete", response, nullptr);
    give_up(lease, proof,
            {.detail = "The server refused the reply. " + json::string_at(response.body, "detail"),
             .partial_reply = answer.text});
  }

  void give_up(const json::Value& lease, json::Object request, const bailiff::Failure& failure) {
    // Both ends of it, which is where a verdict stands, and little enough to send whatever it holds.
    const std::string partial = text::repaired(failure.partial_reply);
    request["partial_text"] =
        partial.size() <= 2 * partial_bytes
            ? partial
            : text::head(partial, partial_bytes) + "\n" + text::tail(partial, partial_bytes);
    const std::string_view operation = failure.blame == Blame::call ? "fail" : "release";
    if (failure.blame == Blame::call)
      request["reason"] = text::repaired(failure.detail + "\n" + failure.diagnostics);
    const api::Response response = client_.call(operation, std::move(request));
    if (failure.blame == Blame::route) throw Failure(Exit::bad_input, failure.detail);
    report(lease, operation, response, &failure);
  }

  /// Bytes that are not text cannot travel in JSON. As control characters they still spoil an object that
  /// they are in.
  static std::string text_of(const Answer& answer) {
    return text::first_invalid(answer.text) ? text::replaced(text::repaired(answer.text), "\uFFFD", "\x1A")
                                            : answer.text;
  }

  Outcome run_command(const json::Value& lease, const json::Object& heartbeat) {
    const auto ended = std::make_shared<std::promise<Outcome>>();
    auto outcome = ended->get_future();
    const std::stop_source stop;
    shift_.adapter.call({{packet_from(lease)}}, stop.get_token(), [ended](std::optional<Outcome> given) {
      ended->set_value(std::move(given.value()));
    });

    const Millis interval(json::integer_at(lease, "lease_ms") / heartbeats_per_lease);
    auto next_beat = std::chrono::steady_clock::now() + interval;
    const auto beating = std::make_shared<bool>(false);
    while (outcome.wait_for(*beating ? 0ms : std::min(glance, interval / 4)) != std::future_status::ready) {
      if (shift_.is_ending()) stop.request_stop();
      if (*beating) {
        client_.step();
      } else if (std::chrono::steady_clock::now() >= next_beat && !stop.stop_requested()) {
        *beating = true;
        next_beat = std::chrono::steady_clock::now() + interval;
        client_.send("heartbeat", heartbeat, [stop, beating](const api::Response& response) {
          *beating = false;
          if (!response.ok() && response.status < 500) stop.request_stop();
        });
      }
    }
    return outcome.get();
  }

  void report(const json::Value& lease, std::string_view operation, const api::Response& response,
              const bailiff::Failure* failure) const {
    if (shift_.options.json) {
      print_json(json::write(json::Object{{"handoff_id", json::member(lease, "handoff_id")},
                                          {"attempt_id", json::member(lease, "attempt_id")},
                                          {"op", operation},
                                          {"status", response.status},
                                          {"body", response.body}}));
    } else {
      const json::Value& verdict = json::member(response.body, "verdict");
      const std::string what = !response.ok()       ? json::string_at(response.body, "detail")
                               : failure != nullptr ? failure->detail
                               : verdict.is_null()  ? "done"
                                                    : plain(verdict);
      print_line(fmt::format("{}: {}", json::string_at(lease, "resource_id"), what));
    }
    flush_output();
  }

  Shift& shift_;
  const WorkerOptions& how_;
  Client client_;
  bool has_lease_ = false;
};

}  // namespace

Exit work(const Options& options, const WorkerOptions& how) {
  const Place place = find_place(options, Dispatch::awaited);
  const std::string name = "worker-" + SystemRandom().hex(12);
  SystemProcesses processes;
  const Route route{.timeout = Millis(how.timeout_ms),
                    .command = anchored(how.command, std::filesystem::current_path()),
                    .env = how.env};
  const CommandAdapter adapter(route, processes, own_variables());
  Shift shift{options, how, adapter, how.session.value_or(name)};
  catch_stop_signals();

  std::vector<std::future<void>> desks;
  desks.reserve(how.concurrency);
  for (std::size_t i = 0; i < how.concurrency; ++i) {
    desks.push_back(std::async(std::launch::async, [&] {
      try {
        explaining_failures(place.runtime_options.folder,
                            [&] { Desk(shift, link_to(place, {.name = name})).work(); });
      } catch (const GoHome&) {
        return;
      } catch (...) {
        shift.is_over = true;
        throw;
      }
    }));
  }
  for (auto& desk : desks) desk.wait();
  processes.wait_until_idle();
  for (auto& desk : desks) desk.get();
  return Exit::ok;
}

}  // namespace bailiff::cli
