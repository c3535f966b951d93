// The operations on one review: a question that waits on a human route.

#include <fmt/core.h>

#include "api/operations/attempts.hpp"
#include "api/operations/handlers.hpp"
#include "api/operations/inbox.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "persistence/store.hpp"
#include "rules/answers/validation.hpp"
#include "rules/attempts/by_hand.hpp"
#include "rules/attempts/lifecycle.hpp"
#include "rules/attempts/outcome.hpp"
#include "rules/authority/authority.hpp"

namespace bailiff::api {
namespace {

struct Opened {
  Store& store;
  const Handoff& handoff;
  const Attempt& attempt;
  const rules::Review& review;
  const Reviewer& reviewer;
};

/// Calls `decide` within a read, so that no commit falls between what it sees and the hold that it takes.
template <class T>
void with_review(const Exchange& exchange, std::function<Expected<T>(const Opened&)> decide,
                 std::function<void(T)> then) {
  const std::string id = json::string_at(exchange.body, "attempt_id");
  const Problem absent{Code::not_found,
                       fmt::format("You have no review '{}'. Choose one from your inbox.", id)};
  const StoreIdentity& identity = exchange.services().plane.identity();
  const auto place = rules::read_attempt_id(id, identity);
  if (!place) return exchange.respond(refusal(void_or_absent(id, identity, absent)));
  const auto read = [place = *place, reviewer = Reviewer(exchange),
                     decide = std::move(decide)](Store& store) -> std::optional<Expected<T>> {
    const auto& [key, number] = place;
    if (!store.has({SubjectKind::handoff, key})) return std::nullopt;
    const Handoff handoff = store.with_kin(store.handoff(key));
    if (number > std::ssize(handoff.attempts)) return std::nullopt;
    const Attempt& attempt = handoff.attempt(number);
    const auto review = reviewer.review_of(handoff, attempt);
    return review ? std::optional(decide({store, handoff, attempt, *review, reviewer})) : std::nullopt;
  };
  exchange.read(
      read, [respond = exchange.respond, absent, then = std::move(then)](std::optional<Expected<T>> decided) {
        if (!decided) return respond(refusal(absent));
        *decided ? then(std::move(**decided)) : respond(refusal(decided->error()));
      });
}

void reply_about_review(const Exchange& exchange,
                        std::function<Expected<json::Object>(const Opened&)> decide) {
  with_review<json::Object>(exchange, std::move(decide), [respond = exchange.respond](json::Object body) {
    respond({200, std::move(body)});
  });
}

Expected<Signer> signer_of(const Exchange& exchange) {
  const std::string& name = exchange.caller.name;
  if (!is_attempt_caller(name)) return Signer{name, "person/" + name, Attestation::token};
  const auto reviewer = json::optional_string_at(exchange.body, "reviewer");
  if (!reviewer)
    return field_problem(Code::invalid_request, "/reviewer", "is required with a link: say who you are");
  return Signer{*reviewer, "link/" + json::string_at(exchange.body, "attempt_id"), Attestation::declared};
}

/// An answer that came too late is told how the review ended, as whoever opens it would be.
void explain_refusal(const Exchange& exchange, Response response) {
  const auto code = named<Code>(json::string_at(response.body, "code"));
  if (code != Code::lease_lost && code != Code::result_hash_conflict)
    return exchange.respond(std::move(response));
  reply_about_review(exchange.responding([respond = exchange.respond, code, response](Response ended) {
    Response told = response;
    json::Object& body = told.body.as_object();
    if (json::find(ended.body, "ending") != nullptr) {
      if (code == Code::lease_lost) body.erase("detail");
      body.insert(ended.body.get_object().begin(), ended.body.get_object().end());
    }
    respond(std::move(told));
  }),
                     [](const Opened& opened) -> Expected<json::Object> {
                       if (opened.review.is_open()) return json::Object();
                       return opened.review.ended();
                     });
}

}  // namespace

void get_review(Exchange& exchange) {
  using Shown = std::pair<Dossier, std::int64_t>;
  with_review<Shown>(
      exchange,
      [](const Opened& opened) -> Expected<Shown> {
        if (!opened.review.is_open()) return opened.review.ended();
        return Shown({opened.handoff, opened.store.texts(opened.handoff.key, Parts::all)},
                     opened.attempt.number);
      },
      [respond = exchange.respond](const Shown& shown) {
        const Handoff& handoff = shown.first.handoff;
        const Attempt& attempt = handoff.attempt(shown.second);
        json::Value view = read_part(to_text(rules::packet_for(shown.first, attempt)));
        add_review(view.as_object(), handoff, attempt);
        view.as_object()["quote_pointers"] = json::array_of(handoff.policy.quote_pointers);
        respond({200, std::move(view)});
      });
}

void hold_review(Exchange& exchange) {
  reply_about_review(
      exchange,
      [takes_over =
           json::member(exchange.body, "take_over") == true](const Opened& opened) -> Expected<json::Object> {
        if (!opened.review.is_open()) return opened.review.ended();
        const Reviewer& reviewer = opened.reviewer;
        const bool is_yours =
            reviewer.holds->take(opened.review.seats(), reviewer.caller.name, takes_over, reviewer.now());
        return json::Object{{"is_yours", is_yours}, {"held_by", reviewer.others_holding(opened.review)}};
      });
}

void release_review(Exchange& exchange) {
  reply_about_review(exchange, [](const Opened& opened) -> Expected<json::Object> {
    const Reviewer& reviewer = opened.reviewer;
    reviewer.holds->release(opened.review.seats(), reviewer.caller.name, reviewer.now());
    return json::Object{{"is_yours", false}, {"held_by", reviewer.others_holding(opened.review)}};
  });
}

void answer_review(Exchange& exchange) {
  auto answer = answer_in(exchange.body);
  if (!answer) return exchange.respond(refusal(answer.error()));
  auto signer = signer_of(exchange);
  if (!signer) return exchange.respond(refusal(signer.error()));
  answer->signer = std::move(*signer);
  exchange.body = json::Object{{"attempt_id", exchange.body.at("attempt_id")}};

  using Seat = std::pair<Handoff, std::int64_t>;
  const auto choose = [hash = rules::hash_of_reply(answer->text)](const Opened& opened) -> Expected<Seat> {
    const auto seat = opened.review.seat_for(hash, *opened.reviewer.holds, opened.reviewer.now());
    if (!seat) return seat.error();
    return Seat(*seat->handoff, seat->attempt->number);
  };
  with_review<Seat>(exchange, choose, [exchange, answer = std::move(*answer)](const Seat& seat) {
    const Attempt& attempt = seat.first.attempt(seat.second);
    const auto conclude = [exchange, id = attempt.id](Response response) {
      response.body.as_object()["attempt_id"] = id;
      explain_refusal(exchange, std::move(response));
    };
    send_by_hand(exchange.responding(conclude), seat.first, attempt, answer);
  });
}

void review_link(Exchange& exchange) {
  const std::string id = json::string_at(exchange.body, "handoff_id");
  exchange.read(
      [id](Store& store) { return store.look_up({{id}, Parts::all_but_question}).dossier; },
      [exchange, id](const std::optional<Dossier>& dossier) {
        if (!dossier) return exchange.respond(refusal(no_such_handoff(id)));
        if (exchange.refuses(rules::check_reach(exchange.caller, dossier->handoff)) ||
            exchange.refuses(rules::check_worker_class(exchange.caller, dossier->handoff.worker_class)))
          return;
        if (dossier->handoff.panel() != nullptr)
          return exchange.respond(refusal(rules::answered_by_its_seats(dossier->handoff)));
        const Attempt* attempt = dossier->handoff.active_attempt();
        if (attempt == nullptr || attempt->provenance.transport != name_of(RouteKind::human)) {
          return exchange.respond(refusal(
              {Code::wrong_state,
               fmt::format("Handoff '{}' is not with a person. A route of the kind human must have taken it; "
                           "`bailiff show` says where it stands.",
                           id)}));
        }
        const std::string token =
            rules::attempt_credential(exchange.services().plane.identity(), attempt->id);
        exchange.respond({200, json::Object{{"attempt_id", attempt->id},
                                            {"token", token},
                                            {"url", exchange.api.url() + "/#link=" + token},
                                            {"expires_at", to_rfc3339(attempt->expires_at)}}});
      });
}

}  // namespace bailiff::api
