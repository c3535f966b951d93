#include <charconv>

#include <fmt/core.h>

#include "api/handlers.hpp"
#include "messages/views.hpp"
#include "rules/intake.hpp"

namespace bailiff::api {
namespace {

/// `complete` adds users' texts to the reply.
Write write_from(const Exchange& exchange, void (*complete)(json::Object&, const Texts&) = nullptr) {
  return {exchange.caller, exchange.request_key, exchange.rendering<Reply>([complete](Reply reply) {
            if (complete != nullptr && reply.texts) complete(reply.body, *reply.texts);
            return Response{reply.status, std::move(reply.body)};
          })};
}

std::string handoff_id(const Exchange& exchange) {
  return json::string_at(exchange.body, "handoff_id");
}

json::Object whole_view(const Sighting& sighting) {
  json::Object view = view_of(sighting.dossier.handoff, sighting.dossier.related, sighting.waiting);
  add_texts(view, *sighting.dossier.texts);
  return view;
}

// A cursor carries the store's incarnation, because after a restore the same number means another place.
std::string cursor_after(const StoreIdentity& store, HandoffKey key) {
  return fmt::format("{}-{}", store.incarnation, key);
}

Expected<HandoffKey> read_cursor(const Exchange& exchange) {
  const auto cursor = json::optional_string_at(exchange.body, "cursor");
  HandoffKey key = 0;
  if (!cursor) return key;
  const std::string_view number = std::string_view(*cursor).substr(cursor->find('-') + 1);
  std::from_chars(number.begin(), number.end(), key);
  if (*cursor == cursor_after(exchange.plane.identity(), key)) return key;
  return field_problem(Code::invalid_request, "/cursor",
                       "is not one that this store gave out. Start again without it");
}

}  // namespace

void submit(Exchange& exchange) {
  auto submission = rules::intake(std::move(exchange.body), exchange.caller.name);
  if (!submission) return exchange.respond(refusal(submission.error()));
  if (const auto problem = rules::check_authority(*submission, exchange.caller))
    return exchange.respond(refusal(*problem));
  exchange.plane.send(
      Submit{write_from(exchange), std::make_shared<const Submission>(std::move(*submission))});
}

void get_handoff(Exchange& exchange) {
  auto respond = exchange.rendering<Sighting>([caller = exchange.caller.name](const Sighting& sighting) {
    json::Object view = whole_view(sighting);
    if (sighting.dossier.handoff.askers.at(0).caller == caller) add_withheld(view, *sighting.dossier.texts);
    return Response{200, std::move(view)};
  });
  exchange.plane.send(
      GetHandoff{.handoff_id = handoff_id(exchange),
                 .wait = Millis(json::integer_at(exchange.body, "wait_ms")),
                 .with_question = json::member(exchange.body, "brief") != true,
                 .unless_unavailable = json::member(exchange.body, "unless_unavailable") == true,
                 .respond = std::move(respond)});
}

void list_handoffs(Exchange& exchange) {
  const auto after = read_cursor(exchange);
  if (!after) return exchange.respond(refusal(after.error()));
  const json::Value& body = exchange.body;
  const HandoffFilter filter{.state = named<State>(json::string_at(body, "state")),
                             .source_session_id = json::optional_string_at(body, "source_session_id"),
                             .gate = json::optional_string_at(body, "task_or_gate"),
                             .resource_id = json::optional_string_at(body, "resource_id"),
                             .after = *after,
                             .limit = json::integer_at(body, "limit", HandoffFilter().limit)};
  auto respond = exchange.rendering<std::vector<Sighting>>(
      [limit = filter.limit, &store = exchange.plane.identity()](const std::vector<Sighting>& page) {
        json::Object reply;
        json::Array& views = reply["handoffs"].emplace_array();
        for (const Sighting& sighting : page) views.emplace_back(whole_view(sighting));
        reply["next_cursor"] = std::ssize(page) < limit
                                   ? json::Value()
                                   : json::Value(cursor_after(store, page.back().dossier.handoff.key));
        return Response{200, std::move(reply)};
      });
  exchange.plane.send(ListHandoffs{filter, std::move(respond)});
}

void cancel(Exchange& exchange) {
  exchange.plane.send(Cancel{write_from(exchange, add_texts), handoff_id(exchange)});
}

void retry(Exchange& exchange) {
  Rerouting rerouting{json::optional_string_at(exchange.body, "target_worker_class"),
                      json::members(json::member(exchange.body, "policy"))};
  exchange.plane.send(Retry{write_from(exchange, add_texts), handoff_id(exchange), std::move(rerouting)});
}

void consume(Exchange& exchange) {
  ConsumeTerms terms{json::string_at(exchange.body, "consumer"),
                     json::optional_string_at(exchange.body, "fingerprint"),
                     json::optional_string_at(exchange.body, "result_hash")};
  exchange.plane.send(Consume{write_from(exchange, add_output), handoff_id(exchange), std::move(terms)});
}

}  // namespace bailiff::api
