#pragma once

#include <span>

#include "messages/calls.hpp"
#include "messages/request_schema.hpp"
#include "platform/executor.hpp"

namespace bailiff::api {

/// The status is HTTP's, whatever the transport. From 400 up, the body is a problem.
struct Response {
  int status = 200;
  json::Value body;

  [[nodiscard]] bool ok() const { return status < 400; }
};

[[nodiscard]] Response refusal(const Problem& problem);

/// One call, as its handler sees it. The caller has the operation's scope, and the body fits its schema.
struct Exchange {
  ControlPlane& plane;
  /// Where handlers run, and where they go on when an actor has answered.
  Executor& executor;
  Caller caller;
  json::Value body;
  std::optional<RequestKey> request_key;
  HangUp hang_up;
  std::function<void(Response)> respond;

  /// A responder that calls `then` on the executor. A problem goes straight to the caller.
  template <class T>
  [[nodiscard]] Responder<T> continuing(std::function<void(T)> then) const {
    return Responder<T>(
        [&executor = executor, respond = respond, then = std::move(then)](Expected<T> answer) {
          executor.post([respond, then, answer = std::move(answer)]() mutable {
            answer ? then(std::move(*answer)) : respond(refusal(answer.error()));
          });
        },
        hang_up);
  }

  /// A responder that answers the caller with what `render` makes of the actor's answer.
  template <class T>
  [[nodiscard]] Responder<T> rendering(std::function<Response(T)> render) const {
    return continuing<T>(
        [respond = respond, render = std::move(render)](T answer) { respond(render(std::move(answer))); });
  }
};

enum class Access { read, write };

/// Each operation is declared once, here, for every way in.
struct Operation {
  std::string_view name;
  Scope scope = Scope::admin;
  /// A write may also carry a `request_key`.
  Access access = Access::read;
  std::string_view summary;
  RequestSchema input;
  void (*handle)(Exchange&) = nullptr;
  /// Its handler applies `input` itself, among checks of its own.
  bool checks_own_input = false;
};

[[nodiscard]] std::span<const Operation> operations();
[[nodiscard]] const Operation* find_operation(std::string_view name);

}  // namespace bailiff::api
