#include <csignal>
#include <future>
#include <list>

#include "cli/commands/agents/gate_tools.hpp"
#include "cli/connection.hpp"
#include "cli/line_reader.hpp"
#include "cli/output/terminal.hpp"
#include "gates/bad_input.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

/// Clients give up after a minute. The command goes on, and a repeated call waits for the same verdict.
constexpr Millis time_to_judge = 25s;
constexpr std::size_t most_commands = 64;

class GateServer {
 public:
  explicit GateServer(GateTools tools) : tools_(std::move(tools)) {}
  GateServer(const GateServer&) = delete;
  GateServer& operator=(const GateServer&) = delete;
  ~GateServer() { stop_.request_stop(); }

  void serve() {
    while (!is_stop_asked() && !(input_.has_ended() && waiting_.empty())) {
      if (input_.has_ended()) {
        waiting_.front().outcome.wait_for(10ms);
      } else if (const auto line = input_.next(waiting_.empty() ? 1000ms : 10ms)) {
        take(*line);
      }
      std::erase_if(waiting_, answer_if_due);
    }
  }

 private:
  using Outcome = std::shared_future<ProcessResult>;

  struct Waiter {
    api::mcp::ToolCall call;
    Outcome outcome;
    std::chrono::steady_clock::time_point deadline;
  };

  static bool has_ended(const Outcome& outcome) { return outcome.wait_for(0s) == std::future_status::ready; }

  static bool answer_if_due(const Waiter& waiter) {
    if (!has_ended(waiter.outcome) && std::chrono::steady_clock::now() < waiter.deadline) return false;
    send(api::mcp::result_of(waiter.call, has_ended(waiter.outcome)
                                              ? GateTools::reply_to(waiter.call, waiter.outcome.get())
                                              : api::Response{200, json::Object{{"status", "pending"}}}));
    return true;
  }

  void take(const std::string& line) {
    if (line.size() > api::max_request_bytes) return send(api::mcp::too_large());
    if (text::trimmed(line).empty()) return;
    const api::mcp::Step step = api::mcp::read(line, {}, std::nullopt, &tools_.toolbox());
    if (const auto* reply = std::get_if<api::mcp::Reply>(&step)) return send(reply->message);
    if (const auto* call = std::get_if<api::mcp::ToolCall>(&step)) return begin(*call);
    std::erase_if(waiting_, [&](const Waiter& one) {
      return one.call.id == std::get<api::mcp::Cancellation>(step).id;
    });
  }

  // Each call has a command of its own, as the file may have changed. The store sees that a judge is asked
  // once.
  void begin(const api::mcp::ToolCall& call) {
    const auto refuse = [&](Code code, std::string_view why) {
      send(api::mcp::result_of(call, api::refusal({code, text::repaired(why)})));
    };
    std::erase_if(running_, has_ended);
    if (running_.size() == most_commands)
      return refuse(Code::overloaded, "Too many texts are being judged. Repeat this call in a while.");
    try {
      const auto outcome = std::make_shared<std::promise<ProcessResult>>();
      processes_.run(tools_.command_for(call), stop_.get_token(),
                     [outcome](ProcessResult result) { outcome->set_value(std::move(result)); });
      running_.push_back(outcome->get_future().share());
      waiting_.push_back({call, running_.back(), std::chrono::steady_clock::now() + time_to_judge});
    } catch (const Failure& failure) {
      refuse(Code::invalid_request, failure.what());
    } catch (const gates::BadInput& mistake) {
      refuse(Code::invalid_request, mistake.what());
    } catch (const std::system_error& error) {
      refuse(Code::invalid_request, error.what());
    }
  }

  static void send(const json::Value& message) {
    if (message.is_null()) return;
    print_json(json::write(message));
    flush_output();
  }

  GateTools tools_;
  LineReader input_{api::max_request_bytes};
  std::stop_source stop_;
  SystemProcesses processes_;
  std::vector<Outcome> running_;
  std::list<Waiter> waiting_;
};

}  // namespace

Exit serve_gates(const Options& options, const McpOptions& how) {
  GateServer server{GateTools(options, how)};
  catch_stop_signals();
  (void)std::signal(SIGPIPE, SIG_IGN);
  server.serve();
  return Exit::ok;
}

}  // namespace bailiff::cli
