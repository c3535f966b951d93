#include "api/operations/handlers.hpp"
#include "messages/views.hpp"
#include "rules/authority/authority.hpp"
#include "rules/intake/intake.hpp"

namespace bailiff::api {
namespace {

std::string handoff_id(const Exchange& exchange) {
  return json::string_at(exchange.body, "handoff_id");
}

// The other handoffs on a fingerprint may lie outside a token's limits.
void complete_view(json::Object& view, const Texts& texts, const Limits& limits) {
  add_texts(view, texts);
  if (limits.narrow_the_view()) view["related"].emplace_array();
}

Write write_for_view(const Exchange& exchange) {
  return exchange.write([limits = exchange.caller.limits](Reply& reply) {
    if (reply.texts) complete_view(reply.body, *reply.texts, limits);
  });
}

json::Object whole_view(const Sighting& sighting, const Limits& limits) {
  json::Object view = view_of(sighting.dossier.handoff, sighting.dossier.related, sighting.waiting);
  complete_view(view, *sighting.dossier.texts, limits);
  return view;
}

Expected<std::optional<Checkpoint>> take_checkpoint(Exchange& exchange) {
  json::Value given = json::member(exchange.body, "checkpoint");
  exchange.body.as_object().stable_erase("checkpoint");
  if (given.is_null()) return std::nullopt;
  if (auto problem = find_operation("put_session")->input.admit(given)) {
    return Problem{problem->code, "In the checkpoint: " + problem->detail,
                   "/checkpoint" + problem->pointer.value_or("")};
  }
  return exchange.checkpoint(given, "/checkpoint");
}

}  // namespace

void submit(Exchange& exchange) {
  auto checkpoint = take_checkpoint(exchange);
  if (!checkpoint) return exchange.respond(refusal(checkpoint.error()));
  auto submission = rules::intake(std::move(exchange.body), exchange.caller.name);
  if (!submission) return exchange.respond(refusal(submission.error()));
  if (exchange.refuses(rules::check_authority(*submission, exchange.caller))) return;
  if (*checkpoint && submission->item)
    return exchange.respond(
        refusal(field_problem(Code::invalid_request, "/item", "cannot go with a checkpoint")));
  exchange.send(Submit{exchange.write(), std::make_shared<const Submission>(std::move(*submission)),
                       std::move(*checkpoint)});
}

void get_handoff(Exchange& exchange) {
  auto respond = exchange.rendering<Sighting>([caller = exchange.caller](const Sighting& sighting) {
    json::Object view = whole_view(sighting, caller.limits);
    if (sighting.dossier.handoff.askers.at(0).caller == caller.name)
      add_withheld(view, *sighting.dossier.texts);
    return Response{200, std::move(view)};
  });
  exchange.send(GetHandoff{.caller = exchange.caller,
                           .handoff_id = handoff_id(exchange),
                           .wait = Millis(json::integer_at(exchange.body, "wait_ms")),
                           .with_question = json::member(exchange.body, "brief") != true,
                           .unless_unavailable = json::member(exchange.body, "unless_unavailable") == true,
                           .respond = std::move(respond)});
}

void list_handoffs(Exchange& exchange) {
  const auto after = exchange.cursor();
  if (!after) return exchange.respond(refusal(after.error()));
  const json::Value& body = exchange.body;
  const HandoffFilter filter{.state = named<State>(json::string_at(body, "state")),
                             .source_session_id = json::optional_string_at(body, "source_session_id"),
                             .gate = json::optional_string_at(body, "task_or_gate"),
                             .resource_id = json::optional_string_at(body, "resource_id"),
                             .resource_prefix = json::string_at(body, "resource_prefix"),
                             .name_part = NamePart(json::string_at(body, "name_part")),
                             .without_seats = json::member(body, "without_seats") == true,
                             .limits = exchange.caller.limits,
                             .after = *after,
                             .limit = exchange.limit(),
                             .newest_first = json::member(body, "newest_first") == true};
  const auto render = [exchange](const HandoffPage& page) {
    return exchange.page(
        "handoffs", page.sightings,
        [&](const Sighting& one) { return whole_view(one, exchange.caller.limits); }, page.resume_after);
  };
  exchange.send(ListHandoffs{filter, exchange.rendering<HandoffPage>(render)});
}

void cancel(Exchange& exchange) {
  exchange.send(Cancel{write_for_view(exchange), handoff_id(exchange)});
}

void retry(Exchange& exchange) {
  Rerouting rerouting{json::optional_string_at(exchange.body, "target_worker_class"),
                      json::members(json::member(exchange.body, "policy"))};
  exchange.send(Retry{write_for_view(exchange), handoff_id(exchange), std::move(rerouting)});
}

void appeal(Exchange& exchange) {
  exchange.amend(AppealTerms{handoff_id(exchange), json::string_at(exchange.body, "reason"),
                             json::optional_string_at(exchange.body, "target_worker_class"),
                             json::optional_string_at(exchange.body, "source_session_id")});
}

}  // namespace bailiff::api
