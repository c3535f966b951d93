#include "api/operations/attempts.hpp"

#include "json/write.hpp"
#include "persistence/store.hpp"
#include "rules/answers/validation.hpp"
#include "rules/attempts/lifecycle.hpp"

namespace bailiff::api {

Expected<Answer> answer_in(const json::Value& body) {
  const json::Value* output = json::find(body, "output");
  auto text = json::optional_string_at(body, "text");
  if (text ? output != nullptr && !output->is_null() : output == nullptr)
    return field_problem(Code::invalid_request, "/output", "or text must be given, and not both");
  if (json::written_size(json::member(body, "usage")) > max_usage_bytes)
    return field_problem(Code::too_large, "/usage", "must be at most 2048 bytes as JSON");

  const std::size_t limit = text ? max_text_bytes : rules::max_output_bytes;
  const json::Value& provenance = json::member(body, "provenance");
  Answer answer{.text = text ? std::move(*text) : json::write(*output),
                .fingerprint = json::string_at(body, "fingerprint"),
                .job_id = json::optional_string_at(body, "job_id"),
                .subject_id = json::optional_string_at(body, "subject_id"),
                .permissions_used = json::strings_of(json::member(body, "permissions_used")),
                .provider = json::optional_string_at(provenance, "provider"),
                .model = json::optional_string_at(provenance, "model"),
                .usage = json::member(body, "usage")};
  answer.is_oversized = answer.text.size() > limit;
  return answer;
}

Problem void_or_absent(const std::string& id, const StoreIdentity& store, const Problem& if_absent) {
  if (!rules::is_of_another_incarnation(id, store)) return if_absent;
  return {Code::lease_lost,
          "This attempt is from before the store was restored, or from another store, so its lease is void. "
          "Stop work on it, and take the job again. If you copied its id, check that too."};
}

void with_attempt(const Exchange& exchange, const std::string& id, Parts parts, const Problem& if_absent,
                  WithAttempt then) {
  const StoreIdentity& identity = exchange.services().plane.identity();
  const auto place = rules::read_attempt_id(id, identity);
  if (!place) return exchange.respond(refusal(void_or_absent(id, identity, if_absent)));
  exchange.read(
      [key = place->first, parts](Store& store) {
        return store.has({SubjectKind::handoff, key}) ? store.dossier(key, parts) : Dossier();
      },
      [respond = exchange.respond, if_absent, number = place->second,
       then = std::move(then)](const Dossier& dossier) {
        number <= std::ssize(dossier.handoff.attempts) ? then(dossier, dossier.handoff.attempt(number))
                                                       : respond(refusal(if_absent));
      });
}

void send_by_hand(const Exchange& exchange, const Handoff& handoff, const Attempt& attempt, Answer answer) {
  const auto name_it = [id = handoff.id, resource = handoff.resource_id,
                        attempt_id = attempt.id](Reply& reply) {
    reply.body.insert({{"handoff_id", id}, {"attempt_id", attempt_id}, {"resource_id", resource}});
  };
  exchange.send(AttemptCall{exchange.caller.name, handoff.key, attempt.number,
                            std::make_shared<const Outcome>(std::move(answer)),
                            exchange.write(name_it).respond});
}

}  // namespace bailiff::api
