#include "api/mcp/mcp.hpp"

#include <csignal>

#include "cli/connection.hpp"
#include "cli/line_reader.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

namespace mcp = api::mcp;

constexpr Millis longest_silence = 1s;
/// Long enough for another process to take the folder over, and well inside a client's patience.
constexpr Millis patience_with_holder = 30s;
constexpr Millis patience_with_own_calls = 20s;
/// A change of holder starts a wait again, and clients give up after a minute.
constexpr Millis time_to_answer = 50s;
constexpr Millis time_to_give_back = 2s;

/// Answers the messages on stdin. It leaves the data folder alone until a tool is called: some clients start
/// a server once just to ask what it speaks.
class StdioServer {
 public:
  StdioServer(Place place, const LocalIdentity& identity, bool is_for_one_life)
      : place_(std::move(place)),
        identity_(identity),
        caller_(caller_of(identity)),
        is_for_one_life_(is_for_one_life) {}

  void serve() {
    while (!input_.has_ended() && !is_stop_asked()) {
      const auto line = input_.next(calls_.empty() ? longest_silence : 0ms);
      if (line) take(*line);
      // Also while idle, so that it takes the folder over if its holder leaves.
      if (client_ && (!line || !calls_.empty()) && !input_.has_more()) step();
    }
    leave();
  }

 private:
  struct Open {
    mcp::ToolCall call;
    std::chrono::steady_clock::time_point deadline;
    bool waits = false;
  };

  // A wait is given up, and the lease that it might have brought goes back with the connection.
  void leave() {
    const auto is_short = [](const auto& open) { return !open.second.waits; };
    while (client_ && std::ranges::any_of(calls_, is_short) && !is_stop_asked()) step();
    if (client_ && is_for_one_life_) {
      for (const auto& [id, lease] : leases_) give_back(lease);
    }
    const auto deadline = std::chrono::steady_clock::now() + time_to_give_back;
    while (client_ && releases_ > 0 && std::chrono::steady_clock::now() < deadline) step();
    if (client_) client_->link().linger_on_leaving(patience_with_own_calls);
  }

  /// A client hides stderr, so a folder that cannot be used is told of in the answers.
  void guarded(const std::function<void()>& work) {
    try {
      explaining_failures(place_.runtime_options.folder, work);
    } catch (const Failure& failure) {
      client_.reset();
      releases_ = 0;
      for (const auto& [number, open] : std::exchange(calls_, {}))
        send(mcp::result_of(open.call, api::refusal({Code::store_unavailable, failure.what()})));
    }
  }

  void step() {
    guarded([this] { client_->step(); });
    std::erase_if(calls_, [](const auto& entry) {
      if (std::chrono::steady_clock::now() < entry.second.deadline) return false;
      const Open& open = entry.second;
      send(mcp::result_of(
          open.call, open.waits ? api::Response{200, {{"status", "pending"}}} : api::refusal(interrupted())));
      return true;
    });
  }

  void take(const std::string& line) {
    if (line.size() > api::max_request_bytes) return send(mcp::too_large());
    if (text::trimmed(line).empty()) return;
    mcp::Step step = mcp::read(line, caller_, std::nullopt);
    if (const auto* reply = std::get_if<mcp::Reply>(&step)) return send(reply->message);
    if (auto* call = std::get_if<mcp::ToolCall>(&step)) return begin(std::move(*call));
    std::erase_if(calls_, [&](const auto& call) {
      return call.second.call.id == std::get<mcp::Cancellation>(step).id;
    });
  }

  void begin(mcp::ToolCall call) {
    const std::string_view name = call.operation->name;
    if (name == "complete" || name == "fail" || name == "release") {
      std::erase_if(leases_, [&](const auto& held) {
        return held.second.at("attempt_id") == json::member(call.arguments, "attempt_id");
      });
    }
    json::Object input = std::move(call.arguments.as_object());
    const json::Value* wait = input.if_contains("wait_ms");
    calls_.emplace(++last_call_, Open{std::move(call), std::chrono::steady_clock::now() + time_to_answer,
                                      wait != nullptr && *wait != 0});
    guarded([&] {
      if (!client_) client_.emplace(link_to(place_, identity_), [] {}).set_patience(patience_with_holder);
      client_->send(name, client_->keyed(name, std::move(input)),
                    [this, name, number = last_call_](api::Response response) {
                      const auto wanted = calls_.extract(number);
                      follow_leases(name, response.body, !wanted.empty());
                      if (wanted) send(mcp::result_of(wanted.mapped().call, std::move(response)));
                    });
    });
  }

  void follow_leases(std::string_view operation, const json::Value& reply, bool is_wanted) {
    if (operation != "claim") return;
    for (const json::Value& lease : json::elements(json::member(reply, "attempts"))) {
      const json::Object proof{{"attempt_id", lease.at("attempt_id")},
                               {"lease_token", lease.at("lease_token")}};
      is_wanted ? (void)leases_.insert_or_assign(json::string_at(lease, "handoff_id"), proof)
                : give_back(proof);
    }
  }

  void give_back(const json::Object& lease) {
    ++releases_;
    client_->send("release", lease, [this](const api::Response&) { --releases_; });
  }

  static void send(const json::Value& message) {
    if (message.is_null()) return;
    print_json(json::write(message));
    flush_output();
  }

  Place place_;
  LocalIdentity identity_;
  Caller caller_;
  /// No later process can have its identity, so its leases are of no use once it ends.
  bool is_for_one_life_;
  LineReader input_{api::max_request_bytes};
  std::optional<Client> client_;
  /// Those that are still wanted.
  std::map<std::int64_t, Open> calls_;
  /// By handoff.
  std::map<std::string, json::Object> leases_;
  std::int64_t releases_ = 0;
  std::int64_t last_call_ = 0;
};

}  // namespace

Exit serve_mcp(const Options& options, const McpOptions& how) {
  if (how.role.empty())
    throw Failure(Exit::bad_input, "mcp needs --gate FILE, or else --role manager or --role worker.");
  const Place place = find_place(options, Dispatch::all);
  const std::string name = as_text(how.name.value_or(how.role + "-" + SystemRandom().hex(12)));
  if (name.empty() || name.size() > 100 || text::has_control_character(name))
    throw Failure(Exit::bad_input, "--name takes a short name, such as drafter.");
  catch_stop_signals();
  (void)std::signal(SIGPIPE, SIG_IGN);
  const LocalIdentity identity{
      .name = name, .role = how.role == "manager" ? Scope::manage : Scope::work, .transport = "mcp"};
  StdioServer(place, identity, !how.name && !place.server).serve();
  return Exit::ok;
}

}  // namespace bailiff::cli
