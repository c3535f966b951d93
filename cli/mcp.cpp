#include "api/mcp.hpp"

#include <csignal>

#include "cli/connection.hpp"
#include "cli/line_reader.hpp"
#include "cli/terminal.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

namespace mcp = api::mcp;

constexpr Millis glance = 1s;
/// Long enough for another process to take the folder over, and well inside a client's patience.
constexpr Millis patience_with_holder = 30s;
constexpr Millis patience_with_own_calls = 20s;

/// Answers the messages on stdin. It leaves the data folder alone until a tool is called: some clients start
/// a server once just to ask what it speaks.
class StdioServer {
 public:
  StdioServer(Place place, const LocalIdentity& identity)
      : place_(std::move(place)), identity_(identity), caller_(caller_of(identity)) {}

  void serve() {
    while (!input_.has_ended() && !is_stop_asked()) {
      const auto line = input_.next(calls_.empty() ? glance : 0ms);
      if (line) take(*line);
      // Also while idle, so that it takes the folder over if its holder leaves.
      if (client_ && (!line || !calls_.empty()) && !input_.has_more()) client_->step();
    }
    // A wait is given up, and the lease that it might have brought goes back with the connection.
    const auto is_short = [](const auto& call) {
      return json::integer_at(call.second.arguments, "wait_ms") == 0;
    };
    while (std::ranges::any_of(calls_, is_short) && !is_stop_asked()) client_->step();
    if (client_) client_->link().linger_on_leaving(patience_with_own_calls);
  }

 private:
  void take(const std::string& line) {
    if (line.size() > api::max_request_bytes) return send(mcp::too_large());
    if (text::trimmed(line).empty()) return;
    mcp::Step step = mcp::read(line, caller_, std::nullopt);
    if (const auto* reply = std::get_if<mcp::Reply>(&step)) return send(reply->message);
    if (auto* call = std::get_if<mcp::ToolCall>(&step)) return begin(std::move(*call));
    std::erase_if(calls_,
                  [&](const auto& call) { return call.second.id == std::get<mcp::Cancellation>(step).id; });
  }

  void begin(mcp::ToolCall call) {
    if (!client_) client_.emplace(link_to(place_, identity_), [] {}).set_patience(patience_with_holder);
    const std::string_view name = call.operation->name;
    json::Object input = client_->keyed(name, std::move(call.arguments.as_object()));
    call.arguments = {{"wait_ms", json::integer_at(input, "wait_ms")}};
    calls_.emplace(++last_call_, std::move(call));
    client_->send(name, std::move(input), [this, name, number = last_call_](api::Response response) {
      const auto wanted = calls_.extract(number);
      if (wanted) return send(mcp::result_of(wanted.mapped(), std::move(response)));
      if (name == "claim") give_back(response.body);
    });
  }

  void give_back(const json::Value& claimed) {
    for (const json::Value& lease : json::elements(json::member(claimed, "attempts"))) {
      client_->send("release",
                    {{"attempt_id", lease.at("attempt_id")}, {"lease_token", lease.at("lease_token")}},
                    [](const api::Response&) {});
    }
  }

  static void send(const json::Value& message) {
    if (message.is_null()) return;
    print_json(json::write(message));
    flush_output();
  }

  Place place_;
  LocalIdentity identity_;
  Caller caller_;
  LineReader input_{api::max_request_bytes};
  std::optional<Client> client_;
  /// Those that are still wanted.
  std::map<std::int64_t, mcp::ToolCall> calls_;
  std::int64_t last_call_ = 0;
};

}  // namespace

Exit serve_mcp(const Options& options, const McpOptions& how) {
  const Place place = find_place(options, Dispatch::all);
  const std::string name = as_text(how.name.value_or(how.role + "-" + SystemRandom().hex(12)));
  if (name.empty() || name.size() > 100 || text::has_control_character(name))
    throw Failure(Exit::bad_input, "--name takes a short name, such as drafter.");
  catch_stop_signals();
  (void)std::signal(SIGPIPE, SIG_IGN);
  explaining_failures(place.tenancy.folder, [&] {
    StdioServer(
        place,
        {.name = name, .role = how.role == "manager" ? Scope::manage : Scope::work, .transport = "mcp"})
        .serve();
  });
  return Exit::ok;
}

}  // namespace bailiff::cli
