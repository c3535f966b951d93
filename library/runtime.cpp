#include <algorithm>
#include <condition_variable>

#include "bailiff/bailiff.hpp"
#include "json/write.hpp"
#include "library/engine.hpp"

namespace bailiff::inline v1 {
namespace {

constexpr std::chrono::milliseconds longest_poll{60'000};

template <class Work>
auto with_problems(const Work& work) {
  try {
    return work();
  } catch (const library::Refused& refused) {
    const json::Value& problem = refused.problem;
    throw Problem(json::string_at(problem, "code"), json::string_at(problem, "detail"), json::write(problem));
  }
}

Packet packet_in(const json::Value& given, std::stop_token stop) {
  return {json::string_at(given, "handoff_id"),
          json::string_at(given, "attempt_id"),
          json::integer_at(given, "attempt_number"),
          json::string_at(given, "resource_id"),
          json::string_at(given, "task_or_gate"),
          json::string_at(given, "fingerprint"),
          json::write(json::member(given, "question")),
          json::write(given),
          std::move(stop)};
}

/// Unfinished work starts while the Runtime is being made, and its function may want to call that.
class Opening {
 public:
  void finish() {
    const std::lock_guard lock(mutex_);
    is_over_ = true;
    changed_.notify_all();
  }

  void await(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [this] { return is_over_; }))
      throw std::runtime_error("The runtime could not be opened.");
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool is_over_ = false;
};

std::vector<library::FunctionRoute> function_routes(std::vector<Route> routes,
                                                    const std::shared_ptr<Opening>& opening) {
  std::vector<library::FunctionRoute> all;
  for (Route& route : routes) {
    library::FunctionRoute& added =
        all.emplace_back(json::Object{{"name", route.name},
                                      {"classes", json::array_of(route.classes)},
                                      {"capabilities", json::array_of(route.capabilities)},
                                      {"concurrency", route.concurrency},
                                      {"provider", json::string_or_null(route.provider)},
                                      {"model", json::string_or_null(route.model)}});
    if (!route.answer) continue;
    // The runtime copies its routes, and a function with state of its own must stay one.
    added.answer = [opening, answer = std::make_shared<decltype(route.answer)>(std::move(route.answer))](
                       const json::Value& packet, std::stop_token stop) {
      opening->await(stop);
      return (*answer)(packet_in(packet, std::move(stop)));
    };
  }
  return all;
}

/// `holder` is a handoff's view, or the reply to a consume.
Result result_in(const json::Value& holder) {
  const json::Value& result = json::member(holder, "result");
  const json::Value& verdict = json::member(result, "verdict");
  const bool is_plain = verdict.is_string() || verdict.is_null();
  return {json::write(json::member(result, "output")), json::string_at(result, "result_hash"),
          is_plain ? std::string(json::string_of(verdict)) : json::write(verdict),
          json::string_at(result, "polarity"), json::strings_of(json::member(holder, "flags"))};
}

Handoff handoff_in(const json::Value& view) {
  return {json::string_at(view, "handoff_id"),
          json::string_at(view, "fingerprint"),
          json::string_at(view, "state"),
          json::string_at(json::member(view, "waiting"), "reason"),
          json::member(view, "result").is_null() ? std::nullopt : std::optional(result_in(view)),
          json::write(view)};
}

json::Value with_checkpoint(json::Value request, const std::optional<Checkpoint>& checkpoint) {
  if (!checkpoint || !request.is_object()) return request;
  request.get_object()["checkpoint"] = {{"session_id", checkpoint->session_id},
                                        {"expected_version", checkpoint->expected_version},
                                        {"state", library::document_in(checkpoint->state)}};
  return request;
}

}  // namespace

struct Problem::Parts {
  std::string code;
  std::string json;
};

Problem::Problem(std::string_view code, const std::string& detail, std::string_view json)
    : std::runtime_error(detail),
      parts_(std::make_shared<Parts>(Parts{std::string(code), std::string(json)})) {}

const std::string& Problem::code() const noexcept {
  return parts_->code;
}

const std::string& Problem::json() const noexcept {
  return parts_->json;
}

bool Result::passed() const {
  return polarity == "positive" && std::ranges::count(flags, "discarded_negative") == 0;
}

class Runtime::Parts : public library::Engine {
 public:
  using Engine::Engine;
};

Runtime::Runtime(const std::filesystem::path& folder, Options options) {
  const auto opening = std::make_shared<Opening>();
  parts_ = with_problems([&] {
    return std::make_unique<Parts>(folder, options.config,
                                   function_routes(std::move(options.routes), opening),
                                   std::move(options.grants));
  });
  opening->finish();
}

Runtime::Runtime(Runtime&& other) noexcept = default;
Runtime& Runtime::operator=(Runtime&& other) noexcept = default;
Runtime::~Runtime() = default;

std::string Runtime::submit(std::string_view handoff, const std::optional<Checkpoint>& checkpoint) {
  return with_problems([&] {
    const json::Value reply =
        parts_->call("submit", with_checkpoint(library::document_in(handoff), checkpoint));
    return json::string_at(reply, "handoff_id");
  });
}

Handoff Runtime::wait(std::string_view handoff_id, std::chrono::milliseconds timeout) {
  using std::chrono::milliseconds;
  const auto began = std::chrono::steady_clock::now();
  const auto time_left = [&] {
    const auto spent = std::chrono::floor<milliseconds>(std::chrono::steady_clock::now() - began);
    return timeout > spent ? timeout - spent : milliseconds::zero();
  };
  return with_problems([&] {
    for (;;) {
      const json::Object request{{"handoff_id", handoff_id},
                                 {"brief", true},
                                 {"wait_ms", std::min(time_left(), longest_poll).count()}};
      Handoff handoff = handoff_in(parts_->call("get_handoff", request));
      const bool is_open = handoff.state == "queued" || handoff.state == "leased";
      if (!is_open || time_left() == milliseconds::zero()) return handoff;
    }
  });
}

Receipt Runtime::consume(std::string_view handoff_id, std::string_view consumer,
                         const std::optional<Checkpoint>& checkpoint) {
  return with_problems([&] {
    const json::Object request{{"handoff_id", handoff_id}, {"consumer", consumer}};
    const json::Value reply = parts_->call("consume", with_checkpoint(request, checkpoint));
    return Receipt{json::string_at(reply, "receipt_id"), json::member(reply, "status") == "already_consumed",
                   result_in(reply), json::write(reply)};
  });
}

std::string Runtime::call(std::string_view operation, std::string_view request) {
  return with_problems([&] { return json::write(parts_->call(operation, library::document_in(request))); });
}

}  // namespace bailiff::inline v1
