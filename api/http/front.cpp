#include "api/http/front.hpp"

#include <fmt/core.h>

#include "api/exchange.hpp"
#include "api/http/web_page.hpp"
#include "api/http/webhooks.hpp"
#include "json/write.hpp"
#include "persistence/store.hpp"
#include "platform/log.hpp"
#include "platform/text.hpp"

namespace bailiff::api {
namespace {

/// A larger body is parsed and handled off the event loop, so that it holds up no heartbeat.
constexpr std::size_t heavy_body_bytes = 65536;

std::string_view bearer_token(std::string_view authorization) {
  constexpr std::string_view scheme = "bearer ";
  return text::ascii_lower(authorization.substr(0, scheme.size())) == scheme
             ? text::trimmed(authorization.substr(scheme.size()))
             : "";
}

/// Anything else in that header must not reach a log or the journal.
std::string if_traceparent(const std::string& header) {
  constexpr std::size_t length = 55;
  return header.size() == length && header.find_first_not_of("0123456789abcdef-") == std::string::npos
             ? header
             : "";
}

std::string backlog_text(const Backlog& backlog, WallTime now) {
  std::string out = metric_heading("bailiff_handoffs", "gauge",
                                   "Handoffs that are neither consumed nor cancelled, by state.");
  for (const auto& [state, count] : backlog.handoffs_by_state)
    out += fmt::format("bailiff_handoffs{{state=\"{}\"}} {}\n", state, count);
  const auto gauge = [&](std::string_view name, std::string_view help, auto value) {
    out += fmt::format("{}{} {}\n", metric_heading(name, "gauge", help), name, value);
  };
  gauge("bailiff_queue_depth", "Queued handoffs.", backlog.handoffs_by_state.at("queued"));
  gauge("bailiff_queue_oldest_age_seconds", "How long ago the oldest queued handoff was submitted.",
        std::chrono::duration<double>(std::max(0ms, now - backlog.oldest_queued.value_or(now))).count());
  gauge("bailiff_deliveries_owed", "Results and events that configured consumers have yet to take.",
        backlog.undelivered);
  gauge("bailiff_effects_in_doubt", "Effects that wait for a person to settle them.", backlog.in_doubt);
  return out;
}

/// Why the store is away names its address, its user and its files, which is for the log and for known
/// callers.
Problem for_a_stranger(Problem problem) {
  if (problem.code != Code::store_unavailable && problem.code != Code::store_damaged) return problem;
  problem.detail = problem.extra.contains("standby")
                       ? "This server stands by, and can pass the call to no active one. Repeat it later, or "
                         "at another server. Servers pass calls on only if they have --cluster-cert."
                       : "This server cannot take calls now, and its log says why. Repeat the call later.";
  return problem;
}

HttpReply readiness(const Response& response) {
  if (response.ok()) return http_reply(response);
  Problem problem{named<Code>(json::string_at(response.body, "code")).value_or(Code::store_unavailable)};
  if (json::member(response.body, "standby") == true) problem.extra["standby"] = true;
  return http_refusal(for_a_stranger(std::move(problem)));
}

/// Reads, and the steps that every job takes. The journal has those steps, and a line for each would bury the
/// rest.
bool is_routine(const Operation& operation) {
  constexpr std::array<std::string_view, 7> steps{"submit",     "consume",     "consume_event", "ack",
                                                  "post_event", "put_session", "batch"};
  return operation.access == Access::read || operation.scope == Scope::work ||
         std::ranges::count(steps, operation.name) > 0;
}

void log_call(const Admission& admission, const Response& response) {
  const Operation& operation = *admission.routed.operation;
  const auto level = response.status >= 500                   ? log::Level::warn
                     : response.ok() && is_routine(operation) ? log::Level::debug
                                                              : log::Level::info;
  if (!log::enabled(level)) return;
  const std::string status = std::to_string(response.status);
  log::Fields fields{{"operation", operation.name},
                     {"status", status},
                     {"caller", admission.caller.name},
                     {"traceparent", admission.traceparent}};
  if (!response.ok()) fields.emplace_back("code", json::string_of(json::member(response.body, "code")));
  for (const auto* id : {"handoff_id", "attempt_id", "event_id", "receipt_id", "session_id"}) {
    const json::Value* named = admission.routed.members.if_contains(id);
    fields.emplace_back(
        id, json::string_of(named != nullptr ? *named : json::member(response.body, id)).substr(0, 400));
  }
  log::write(level, "call answered", fields);
}

}  // namespace

HttpReply http_reply(const Response& response) {
  HttpReply reply{response.status, json::write_line(response.body)};
  if (response.ok()) return reply;
  reply.content_type = "application/problem+json";
  if (response.status == http_status(Code::unauthenticated)) reply.headers = "WWW-Authenticate: Bearer\r\n";
  if (response.status == http_status(Code::method_not_allowed))
    reply.headers = fmt::format("Allow: {}\r\n", json::string_at(response.body, "allow"));
  if (response.status == http_status(Code::overloaded) ||
      response.status == http_status(Code::store_unavailable))
    reply.headers = "Retry-After: 1\r\n";
  return reply;
}

HttpReply http_refusal(const Problem& problem) {
  return http_reply(refusal(problem));
}

void HttpFront::admit(const HttpHead& head, std::function<void(Admission)> go_on, Respond respond) {
  if (const auto problem = check_origin(head)) return respond(turned_away(*problem));
  const std::string page =
      head.method == "GET" || head.method == "HEAD" ? head.target.substr(0, head.target.find('?')) : "";
  if (page == "/healthz") return respond(http_reply({200, json::Object{{"status", "ok"}}}));
  if (page == "/readyz")
    return api_.probe(loop_, [respond](const Response& response) { respond(readiness(response)); });
  if (auto file = web_file(page)) return respond(std::move(*file));
  if (constexpr std::string_view hooks = "/v1/webhooks/";
      head.method == "POST" && head.target.starts_with(hooks)) {
    auto admission = admit_delivery(head, head.target.substr(0, head.target.find('?')).substr(hooks.size()));
    return admission ? go_on(std::move(*admission)) : respond(turned_away(admission.error()));
  }

  const std::string authorization = head.header("authorization").value_or("");
  const std::string_view secret = bearer_token(authorization);
  if (secret.empty()) return respond(turned_away(unauthenticated()));

  if (head.target.substr(0, head.target.find('?')) == "/mcp") {
    if (head.method != "POST")
      return respond(turned_away({.code = Code::method_not_allowed,
                                  .detail = "This path takes POST.",
                                  .extra = {{"allow", "POST"}}}));
    const mcp::Headers headers{head.header("mcp-protocol-version"), head.header("mcp-method"),
                               head.header("mcp-name")};
    return api_.authenticate(
        secret, loop_,
        [this, headers, go_on = std::move(go_on), respond = std::move(respond)](Expected<Caller> caller) {
          caller ? go_on(admit_mcp(std::move(*caller), headers)) : respond(turned_away(caller.error()));
        });
  }

  api_.authenticate(
      secret, loop_,
      [this, page, routed = route_request(head.method, head.target),
       traceparent = if_traceparent(head.header("traceparent").value_or("")), go_on = std::move(go_on),
       respond = std::move(respond)](Expected<Caller> caller) mutable {
        if (!caller) return respond(turned_away(caller.error()));
        if (page == "/metrics") return metrics(*caller, respond);
        if (page == "/openapi.json")
          return respond(in_room(http_reply({200, openapi_document()}), true, http_reply));
        if (!routed) return respond(turned_away(routed.error()));
        Admission admission{std::move(*routed), std::move(*caller), traceparent};
        const Operation& operation = *admission.routed.operation;
        admission.may_wait =
            json::find(json::member(operation.input.source(), "properties"), "wait_ms") != nullptr;
        const auto problem = check_scope(admission.caller, operation.name, operation.scope);
        if (!problem) return go_on(std::move(admission));
        log_call(admission, refusal(*problem));
        api_.services().metrics.count_call(operation.name, http_status(problem->code));
        respond(http_refusal(*problem));
      });
}

// A page in the operator's browser can aim requests at loopback, under a name of its own or from its own
// origin.
std::optional<Problem> HttpFront::check_origin(const HttpHead& head) const {
  const std::string own = text::ascii_lower(head.header("host").value_or(""));
  if (!is_our_host_(split_authority(own).host)) {
    return Problem{Code::forbidden,
                   "The Host header does not name this server. If that is one of its names, start it with "
                   "--allow-host NAME."};
  }
  const auto given = head.header("origin");
  const std::string origin = text::ascii_lower(given.value_or(""));
  if (!given || origin == "http://" + own || origin == "https://" + own) return std::nullopt;
  return Problem{
      Code::forbidden,
      "Requests from a page of another origin are refused. Call from a program, or from your own server."};
}

Expected<Admission> HttpFront::admit_delivery(const HttpHead& head, std::string_view name) {
  const auto& webhooks = api_.services().webhooks;
  const auto webhook = std::ranges::find(webhooks, text::percent_decoded(name).value_or(""), &Webhook::name);
  if (webhook == webhooks.end())
    return Problem{Code::not_found, "There is no such webhook. Add it under webhooks in the config."};
  const GitHubDelivery delivery{head.header("x-github-delivery").value_or(""),
                                head.header("x-github-event").value_or(""),
                                head.header("x-hub-signature-256").value_or("")};
  if (auto problem = check_delivery(delivery)) return *problem;

  const auto serve = [this, webhook, delivery](const std::string& body, Executor& executor, const HangUp&,
                                               const Respond& respond) {
    auto event = event_in(*webhook, delivery, body);
    if (!event) return respond(turned_away(event.error()));
    if (event->is_null()) return respond(http_reply({200, json::Object{{"ignored", true}}}));
    const Admission posting{{find_operation("post_event")}, webhook_caller(webhook->name)};
    api_.call({"post_event", std::move(*event), posting.caller}, executor,
              [posting, respond](const Response& response) {
                log_call(posting, response);
                respond(http_reply(response));
              });
  };
  return Admission{.serve = serve, .max_body_bytes = max_webhook_bytes};
}

Admission HttpFront::admit_mcp(Caller caller, mcp::Headers headers) {
  caller.transport = "mcp";
  const auto serve = [this, caller, headers = std::move(headers)](const std::string& body, Executor& executor,
                                                                  const HangUp& hang_up,
                                                                  const Respond& respond) {
    mcp::Step step = mcp::read(body, caller, headers);
    auto* call = std::get_if<mcp::ToolCall>(&step);
    if (const auto* reply = std::get_if<mcp::Reply>(&step))
      return respond({reply->status, reply->message.is_null() ? "" : json::write(reply->message)});
    if (call == nullptr) {
      end_mcp_waits({caller.name, json::write(std::get<mcp::Cancellation>(step).id)});
      return respond({202});
    }
    std::unique_lock lock(mutex_);
    const auto wait = json::integer_at(call->arguments, "wait_ms") > 0
                          ? mcp_waits_.emplace(McpCallId{caller.name, json::write(call->id)}, hang_up)
                          : mcp_waits_.end();
    lock.unlock();
    Request request{std::string(call->operation->name), std::exchange(call->arguments, nullptr), caller,
                    hang_up};
    const auto render = [call = *call, caller](Response response) {
      log_call({{call.operation}, caller}, response);
      return HttpReply{200, json::write(mcp::result_of(call, std::move(response)))};
    };
    call_in_room(std::move(request), executor, render, [this, wait, respond](HttpReply reply) {
      if (const std::lock_guard guard(mutex_); wait != mcp_waits_.end()) mcp_waits_.erase(wait);
      respond(std::move(reply));
    });
  };
  return {.caller = std::move(caller), .serve = serve, .may_wait = true};
}

// Two clients with one token may use the same id. The other then loses a wait, and nothing more.
void HttpFront::end_mcp_waits(const McpCallId& id) {
  const std::lock_guard lock(mutex_);
  const auto [first, last] = mcp_waits_.equal_range(id);
  for (auto wait = first; wait != last; ++wait) *wait->second = true;
  if (first != last) forget_abandoned();
}

void HttpFront::handle(Admission admission, std::string body, HangUp hang_up, Respond respond) {
  if (body.size() <= heavy_body_bytes)
    return call(std::move(admission), std::move(body), loop_, std::move(hang_up), std::move(respond));
  heavy_.post([this, admission = std::move(admission), body = std::move(body), hang_up = std::move(hang_up),
               respond = std::move(respond)]() mutable {
    call(std::move(admission), std::move(body), heavy_, std::move(hang_up), [this, respond](HttpReply reply) {
      loop_.post([respond, reply = std::move(reply)]() mutable { respond(std::move(reply)); });
    });
  });
}

void HttpFront::call(Admission admission, std::string body, Executor& executor, HangUp hang_up,
                     Respond respond) {
  if (admission.serve)
    return admission.serve(std::move(body), executor, std::move(hang_up), std::move(respond));
  const Operation& operation = *admission.routed.operation;
  auto input = input_of(admission.routed, std::exchange(body, {}));
  if (input && operation.name == "submit" && !admission.traceparent.empty() &&
      json::member(*input, "trace").is_null())
    input->as_object()["trace"] = json::Object{{"traceparent", admission.traceparent}};
  Caller caller = admission.caller;
  auto render = [shared = std::make_shared<const Admission>(std::move(admission))](const Response& response) {
    log_call(*shared, response);
    return http_reply(response);
  };
  if (!input) return respond(render(refusal(input.error())));
  call_in_room({std::string(operation.name), std::move(*input), std::move(caller), std::move(hang_up)},
               executor, std::move(render), std::move(respond));
}

void HttpFront::call_in_room(Request request, Executor& executor, Render render, Respond respond) {
  const Operation& operation = *find_operation(request.operation);
  const Load load = load_of(operation, request.body);
  auto answer = [this, load, render = std::move(render), respond = std::move(respond)](Response response) {
    respond(in_room(render(std::move(response)), !load.writes, render));
  };
  auto split = split_wait(operation, request.body);
  if (!split) return call_in_turn(std::move(request), load, executor, std::move(answer));
  request.body = std::move(split->read);
  api_.call({request.operation, std::move(split->wait), request.caller, request.hang_up, false}, executor,
            [this, request, load, &executor, answer = std::move(answer)](Response waited) {
              if (!leaves_nothing_to_read(waited))
                return call_in_turn(request, {load.bulk}, executor, answer);
              api_.services().metrics.count_call(request.operation, waited.status);
              answer(std::move(waited));
            });
}

void HttpFront::call_in_turn(Request request, Load load, Executor& executor, Api::Respond answer) {
  if (load.bulk == Bulk::none) return api_.call(std::move(request), executor, std::move(answer));
  const auto refuse = [this, name = request.operation, answer] {
    api_.services().metrics.count_call(name, http_status(Code::overloaded));
    answer(refusal(overloaded()));
  };
  // A long poll takes no turn, as it would keep it for as long as it waits.
  const auto end_turn = [this, load] {
    if (!load.waits) room_.end_turn(load.bulk);
  };
  auto start = [=, this, &executor, request = std::move(request),
                answer = std::move(answer)](bool was_queued) mutable {
    if ((was_queued && *request.hang_up) || (load.writes && room_.is_full())) {
      refuse();
      return end_turn();
    }
    api_.call(std::move(request), executor, [answer = std::move(answer), end_turn](Response response) {
      answer(std::move(response));
      end_turn();
    });
  };
  if (load.waits) return start(false);
  if (!room_.take_turn(load.bulk, api_.services().max_calls, executor, std::move(start))) refuse();
}

HttpReply HttpFront::in_room(HttpReply reply, bool may_be_refused, const Render& render) {
  if (may_be_refused && !room_.fits(reply.body.size())) return render(refusal(overloaded()));
  reply.hold = room_.hold(reply.body.size());
  return reply;
}

// Nothing of such a request is logged: its URL or its headers may hold a secret.
HttpReply HttpFront::turned_away(const Problem& problem) const {
  api_.services().metrics.count_call("none", http_status(problem.code));
  log::write(log::Level::info, "request turned away", {{"code", name_of(problem.code)}});
  return http_refusal(for_a_stranger(problem));
}

void HttpFront::metrics(const Caller& caller, const Respond& respond) {
  const Exchange exchange{
      .api = api_, .executor = loop_, .caller = caller, .respond = [respond](const Response& response) {
        respond(http_reply(response));
      }};
  if (exchange.refuses(check_scope(caller, "/metrics", Scope::observe)) ||
      exchange.refuses(exchange.check_whole_view()))
    return;
  const bool stands_by = api_.stands_by();
  const auto reply = [&services = api_.services(), respond, stands_by](const std::string& of_the_store) {
    respond(
        {200,
         fmt::format("{}bailiff_active {}\n{}{}",
                     metric_heading("bailiff_active", "gauge", "1 on the active server, and 0 on a standby."),
                     stands_by ? 0 : 1, of_the_store, services.metrics.text()),
         "text/plain; version=0.0.4; charset=utf-8"});
  };
  // Or a sum over all servers would count the backlog twice.
  if (stands_by) return reply("");
  exchange.read([](Store& store) { return store.backlog(); },
                [&clock = api_.services().clock, reply](const Backlog& backlog) {
                  reply(backlog_text(backlog, clock.now().wall));
                });
}

}  // namespace bailiff::api
