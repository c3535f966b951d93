#include "api/api.hpp"

#include <fmt/core.h>

#include "api/boards.hpp"
#include "api/exchange.hpp"
#include "api/sealing.hpp"
#include "json/parse.hpp"
#include "json/write.hpp"
#include "persistence/store.hpp"
#include "platform/text.hpp"
#include "rules/attempts/outcome.hpp"
#include "rules/authority/authority.hpp"
#include "rules/reviews/holds.hpp"

namespace bailiff::api {
namespace {

constexpr std::int64_t waits_per_call = 4;

std::string session_of(const json::Value& body) {
  for (const auto* name : {"source_session_id", "worker_session_id", "session_id"}) {
    if (const auto session = json::optional_string_at(body, name)) return *session;
  }
  return json::string_at(json::member(body, "checkpoint"), "session_id");
}

/// Takes the `request_key` out of a write's body.
Expected<std::optional<RequestKey>> take_request_key(Request& request, const Caller& caller, Access access) {
  static const RequestSchema schema(json::literal(
      R"({"type": "object", "properties": {"request_key": {"type": "string", "format": "id"}}})"));
  if (access == Access::read ||
      (request.body.is_object() && json::find(request.body, "request_key") == nullptr))
    return std::nullopt;
  if (auto problem = schema.admit(request.body)) return *problem;
  const auto key = json::optional_string_at(request.body, "request_key");
  request.body.get_object().stable_erase("request_key");
  if (!key || access != Access::write) return std::nullopt;
  // A client's retry is the same request, though it runs in a new span and has less time left.
  json::Object compared = request.body.get_object();
  compared.erase("trace");
  compared.erase("wait_ms");
  return RequestKey{json::hash(json::Array{caller.name, session_of(request.body), request.operation, *key}),
                    json::hash(compared)};
}

template <class Answer>
std::function<void(Answer)> called_on(Executor& executor, std::function<void(Answer)> then) {
  return [&executor, then = std::move(then)](Answer answer) {
    executor.post([then, answer = std::move(answer)]() mutable { then(std::move(answer)); });
  };
}

}  // namespace

Api::Api(Services services)
    : services_(std::move(services)),
      holds_(std::make_shared<rules::Holds>()),
      boards_(std::make_shared<Boards>()) {}

void Api::call(Request request, Executor& executor, Respond respond) {
  const Operation* operation = find_operation(request.operation);
  // A command on the data folder paces itself.
  if (operation == nullptr || operation->access == Access::keep_lease || is_local(request.caller)) {
    return perform(std::move(request), executor, std::move(respond));
  }
  const bool waits = json::integer_at(request.body, "wait_ms") > 0;
  auto& count = waits ? waiting_ : working_;
  const auto weight =
      std::max<std::int64_t>(1, std::ssize(json::elements(json::member(request.body, "operations"))));
  if (count.fetch_add(weight) >= services_.max_calls * (waits ? waits_per_call : 1)) {
    count -= weight;
    if (request.is_counted) services_.metrics.count_call(operation->name, http_status(Code::overloaded));
    return respond(refusal(overloaded()));
  }
  perform(std::move(request), executor, [&count, weight, respond = std::move(respond)](Response response) {
    count -= weight;
    respond(std::move(response));
  });
}

void Api::perform(Request request, Executor& executor, Respond respond) {
  const Operation* operation = find_operation(request.operation);
  if (operation == nullptr)
    return respond(refusal(
        {Code::not_found, fmt::format("There is no operation '{}'.", text::head(request.operation, 100))}));
  // Handlers copy the exchange freely, so what the transport's callback holds is shared.
  auto counted = [this, operation, is_counted = request.is_counted,
                  shared = std::make_shared<Respond>(std::move(respond))](Response response) {
    if (is_counted) services_.metrics.count_call(operation->name, response.status);
    (*shared)(std::move(response));
  };
  if (stands_by())
    return services_.peers->forward(std::move(request), called_on<Response>(executor, counted));
  Exchange exchange{
      *this, executor, std::move(request.caller), {}, {}, std::move(request.hang_up), std::move(counted)};
  if (is_revoked(exchange.caller)) return exchange.respond(refusal(unauthenticated()));
  if (exchange.refuses(check_scope(exchange.caller, operation->name, operation->scope))) return;
  auto request_key = take_request_key(request, exchange.caller, operation->access);
  if (!request_key) return exchange.respond(refusal(request_key.error()));
  if (!operation->checks_own_input && exchange.refuses(operation->input.admit(request.body))) return;
  exchange.body = std::move(request.body);
  exchange.request_key = std::move(*request_key);
  handle_with_votes_sealed(*operation, exchange);
}

void Api::authenticate(std::string_view secret, Executor& executor,
                       std::function<void(Expected<Caller>)> then) {
  if (auto caller = rules::caller_with_credential(secret, services_.plane.identity()))
    return then(std::move(*caller));
  const auto epoch = services_.peers != nullptr ? services_.peers->epoch() : 0;
  if (!epoch) return services_.peers->identify(std::string(secret), called_on(executor, std::move(then)));
  const Hash hash = hash_of(secret);
  std::unique_lock lock(mutex_);
  if (std::exchange(epoch_, epoch) != epoch) {
    callers_.clear();
    ++revocations_;
  }
  if (const auto known = callers_.find(hash); known != callers_.end()) {
    Caller caller = known->second;
    lock.unlock();
    return then(std::move(caller));
  }
  const std::uint64_t revocations_before = revocations_;
  lock.unlock();

  const auto token = std::make_shared<std::optional<Token>>();
  const auto conclude = [this, hash, token, revocations_before,
                         then = std::move(then)](const Expected<std::monostate>& read) {
    if (!read) return then(read.error());
    if (!*token || (*token)->revoked_at) return then(unauthenticated());
    Caller caller = rules::caller_with(**token);
    if (const std::lock_guard guard(mutex_); revocations_ == revocations_before)
      callers_.emplace(hash, caller);
    then(std::move(caller));
  };
  services_.plane.send(
      Inspect{[token, hash](Store& store) { *token = store.token_hashed(hash); },
              Responder<std::monostate>([&executor, conclude](const Expected<std::monostate>& read) {
                executor.post([conclude, read] { conclude(read); });
              })});
}

void Api::probe(Executor& executor, Respond respond) {
  if (stands_by()) return services_.peers->probe(called_on(executor, std::move(respond)));
  Exchange{.api = *this, .executor = executor, .respond = respond}.read(
      [](Store& store) { return store.is_writable(); },
      [respond](bool writable) {
        respond(writable ? Response{200, json::Object{{"status", "ready"}}} : refusal(cannot_write()));
      });
}

void Api::end_waits(EndWaits request) const {
  services_.plane.send(request);
  if (services_.peers != nullptr) services_.peers->end_waits(request);
}

void Api::listen_at(std::string url) {
  const std::lock_guard lock(mutex_);
  own_url_ = std::move(url);
}

std::string Api::url() {
  const std::lock_guard lock(mutex_);
  return services_.public_url.empty() ? own_url_ : services_.public_url;
}

bool Api::is_revoked(const Caller& caller) {
  const std::lock_guard lock(mutex_);
  return revoked_.contains(caller.name);
}

void Api::forget_token(const std::string& name, bool for_good) {
  const std::lock_guard lock(mutex_);
  if (for_good) revoked_.insert(name);
  ++revocations_;
  std::erase_if(callers_, [&](const auto& entry) { return entry.second.name == name; });
}

Response refusal(const Problem& problem) {
  return {http_status(problem.code), to_json(problem)};
}

Problem request_too_large() {
  return {Code::too_large,
          "The request is larger than 16 MiB. Split it, or send a reference in place of the large part."};
}

std::optional<Problem> check_scope(const Caller& caller, std::string_view what, std::optional<Scope> scope) {
  if (!scope || caller.may(*scope)) return std::nullopt;
  return Problem{Code::forbidden,
                 fmt::format("{} needs the scope {}, which '{}' lacks. Use a token that has it.", what,
                             name_of(*scope), caller.name)};
}

Problem unauthenticated() {
  return {Code::unauthenticated,
          "The token is missing, unknown or revoked. Send `Authorization: Bearer TOKEN`; `bailiff token "
          "create` makes one."};
}

Problem overloaded() {
  return {Code::overloaded,
          "The server has too much in hand, and did nothing with this call. Repeat it after Retry-After."};
}

std::string new_secret(Random& random) {
  return "blf_" + random.hex(64);
}

}  // namespace bailiff::api
