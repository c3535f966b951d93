#pragma once

#include "api/api.hpp"
#include "api/http/request.hpp"
#include "api/mcp/mcp.hpp"

namespace bailiff::api {

/// What matters of a request before its body is read.
struct HttpHead {
  std::string method;
  std::string target;
  /// The value of a header, if it was sent. This works only until `admit` returns.
  std::function<std::optional<std::string>(std::string_view name)> header;
};

struct HttpReply {
  int status = 200;
  std::string body;
  std::string_view content_type = "application/json";
  /// Whole lines.
  std::string headers;
  /// To be kept until the reply has been sent.
  ReplyRoom::Hold hold;
};

[[nodiscard]] HttpReply http_reply(const Response& response);
[[nodiscard]] HttpReply http_refusal(const Problem& problem);

/// A request that may go ahead, once its body has been read.
struct Admission {
  Routed routed;
  Caller caller;
  std::string traceparent;
  /// For a request that is not one operation's: what to make of its body. It answers on the executor.
  std::function<void(std::string body, Executor&, HangUp, std::function<void(HttpReply)>)> serve;
  std::size_t max_body_bytes = max_request_bytes;
  bool may_wait = false;
};

/// What HTTP means here, apart from sockets: who is let in, and what each request is answered with.
/// Its functions are called on `loop`, and call back there.
class HttpFront {
 public:
  using Respond = std::function<void(HttpReply)>;

  /// Large bodies are parsed and handled on `heavy`, so that they hold up no heartbeat.
  /// `is_our_host` says which names in a Host header mean this server.
  HttpFront(Api& api, Executor& loop, Executor& heavy, std::function<bool(const std::string&)> is_our_host)
      : api_(api), loop_(loop), heavy_(heavy), is_our_host_(std::move(is_our_host)) {}

  /// Calls `go_on`, or `respond` for a request that needs no body or is refused.
  void admit(const HttpHead& head, std::function<void(Admission)> go_on, Respond respond);

  void handle(Admission admission, std::string body, HangUp hang_up, Respond respond);

  /// A client has left a long poll.
  void forget_abandoned() const { api_.end_waits({.only_abandoned = true}); }

 private:
  /// A caller, and the id of its request.
  using McpCallId = std::pair<std::string, std::string>;
  using Render = std::function<HttpReply(Response)>;

  [[nodiscard]] std::optional<Problem> check_origin(const HttpHead& head) const;
  [[nodiscard]] HttpReply turned_away(const Problem& problem) const;
  [[nodiscard]] Expected<Admission> admit_delivery(const HttpHead& head, std::string_view name);
  [[nodiscard]] Admission admit_mcp(Caller caller, mcp::Headers headers);
  void end_mcp_waits(const McpCallId& id);
  void call(Admission admission, std::string body, Executor& executor, HangUp hang_up, Respond respond);
  /// As `Api::call`, within the room that there is for replies.
  void call_in_room(Request request, Executor& executor, Render render, Respond respond);
  void call_in_turn(Request request, Load load, Executor& executor, Api::Respond answer);
  /// The reply with its hold, or a refusal in its place if it `may_be_refused` and there is no room.
  [[nodiscard]] HttpReply in_room(HttpReply reply, bool may_be_refused, const Render& render);
  void metrics(const Caller& caller, const Respond& respond);

  Api& api_;
  Executor& loop_;
  Executor& heavy_;
  std::function<bool(const std::string&)> is_our_host_;
  ReplyRoom& room_ = api_.reply_room();
  std::mutex mutex_;
  std::multimap<McpCallId, HangUp> mcp_waits_;
};

}  // namespace bailiff::api
