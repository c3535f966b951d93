#pragma once

#include "api/api.hpp"

namespace bailiff::api {

/// One call, as its handler sees it. The caller has the operation's scope, and the body fits its schema.
struct Exchange {
  Api& api;
  /// Where handlers run, and where they go on when an actor has answered.
  Executor& executor;
  Caller caller;
  json::Value body;
  std::optional<RequestKey> request_key;
  HangUp hang_up;
  std::function<void(Response)> respond;

  [[nodiscard]] const Services& services() const { return api.services(); }
  void send(Call call) const { services().plane.send(std::move(call)); }

  /// The same call, whose answer goes to `instead`.
  [[nodiscard]] Exchange responding(std::function<void(Response)> instead) const {
    return {api, executor, caller, body, request_key, hang_up, std::move(instead)};
  }

  /// Answers with the problem, if there is one, and says whether there was.
  [[nodiscard]] bool refuses(const std::optional<Problem>& problem) const;

  /// A responder that calls `then` on the executor. A problem goes straight to the caller.
  template <class T>
  [[nodiscard]] Responder<T> continuing(std::function<void(T)> then) const {
    return Responder<T>(
        [&executor = executor, respond = respond, then = std::move(then)](Expected<T> answer) mutable {
          executor.post(
              [respond = std::move(respond), then = std::move(then), answer = std::move(answer)]() mutable {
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

  /// `complete` adds users' texts to the reply, away from the actors.
  [[nodiscard]] Write write(std::function<void(Reply&)> complete = {}) const;

  void amend(Amendment what, std::function<void(Reply&)> complete = {}) const {
    send(Amend{write(std::move(complete)), std::make_shared<const Amendment>(std::move(what))});
  }

  /// Runs `query` on the store's thread, and `then` with its value here.
  template <class Query, class Then>
  void read(Query query, Then then) const {
    const auto loaded = std::make_shared<std::invoke_result_t<Query, Store&>>();
    send(Inspect{[loaded, query = std::move(query)](Store& store) { *loaded = query(store); },
                 continuing<std::monostate>(
                     [loaded, then = std::move(then)](std::monostate) { then(std::move(*loaded)); })});
  }

  // For lists. A cursor carries the store's incarnation, because after a restore a number means another
  // place.
  [[nodiscard]] std::int64_t limit() const;
  [[nodiscard]] Expected<std::int64_t> cursor() const;
  [[nodiscard]] json::Value cursor_after(std::int64_t key) const;

  /// One page of a list, with a cursor if more may follow.
  template <class Item, class View>
  [[nodiscard]] Response page(std::string_view name, const std::vector<Item>& items, const View& view,
                              std::optional<std::int64_t> resume_after) const {
    json::Object reply;
    json::Array& views = reply[name].emplace_array();
    for (const Item& item : items) views.emplace_back(view(item));
    reply["next_cursor"] = resume_after ? cursor_after(*resume_after) : json::Value();
    return {200, std::move(reply)};
  }

  /// The checkpoint that `given` asks for, if it is not null. `pointer` is its place in the request.
  [[nodiscard]] Expected<std::optional<Checkpoint>> checkpoint(const json::Value& given,
                                                               const std::string& pointer) const;

  /// Refuses a token that is limited to some resources or sessions what only a view of the whole store can
  /// give.
  [[nodiscard]] std::optional<Problem> check_whole_view() const;
};

}  // namespace bailiff::api
