#include "rules/intake/intake.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "json/parse.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "messages/handoff_schema.hpp"
#include "platform/text.hpp"
#include "rules/intake/contract.hpp"
#include "rules/intake/parts.hpp"
#include "rules/ledger/reading.hpp"
#include "rules/panels/panel_rule.hpp"

namespace bailiff::rules {
namespace {

constexpr std::size_t max_side_text_bytes = std::size_t{1} << 20;
constexpr std::size_t shortest_forbidden_text = 8;
constexpr std::size_t max_trace_bytes = 2048;
constexpr std::size_t max_policy_bytes = 65536;

bool is_blank(const json::Value& value) {
  return value == false || value == "" || value == json::Array() || value == json::Object();
}

/// Sorted as the canonical form sorts keys.
json::Array permissions_set_in(const json::Value& given) {
  json::Array names;
  const json::Value* permissions = json::find(given, "permissions");
  if (permissions == nullptr) return names;
  const json::Value sorted = read_part(json::canonical(*permissions));
  for (const auto& permission : json::members(sorted)) {
    if (permission.value() == true) names.emplace_back(permission.key());
  }
  return names;
}

Handoff handoff_from(const json::Value& given, const json::Value& question, const std::string& caller) {
  return {.resource_id = json::string_at(given, "resource_id"),
          .gate = json::string_at(given, "task_or_gate"),
          .semantic = json::find(given, "job") != nullptr,
          .independent = json::find(question, "independent_gate") != nullptr,
          .has_context = has_context(json::member(question, "input")),
          .trace = json::members(json::member(given, "trace")),
          .worker_class =
              json::optional_string_at(given, "target_worker_class").value_or(std::string(panel_name)),
          .policy = policy_from(json::member(given, "policy")),
          .askers = {{json::string_at(given, "source_session_id"), caller}}};
}

Texts texts_from(const json::Value& given, const json::Value& question, const Submission& submission) {
  json::Object enclosures;
  json::Object withheld;
  const auto copy_unless_empty = [&](json::Object& to, std::string_view name, const json::Value& empty) {
    const json::Value* value = json::find(given, name);
    if (value != nullptr && *value != empty) to[name] = *value;
  };
  copy_unless_empty(enclosures, "relay_or_native_refs", json::Object());
  copy_unless_empty(withheld, "private", nullptr);
  copy_unless_empty(withheld, "forbidden_text", json::Array());
  if (!submission.has_derived_id()) {
    // A repeat is compared with what was submitted, whatever a retry has changed since.
    enclosures["target_worker_class"] = submission.handoff.worker_class;
    enclosures["policy"] = to_json(submission.handoff.policy);
    if (const Panel* panel = submission.handoff.panel()) enclosures["panel"] = to_json(*panel);
  }
  const auto text_of = [](const json::Object& part) {
    return part.empty() ? std::string() : json::write(part);
  };
  return {
      .question = json::write(question), .enclosures = text_of(enclosures), .withheld = text_of(withheld)};
}

std::optional<Problem> check_sizes(const json::Value& given) {
  if (json::depth(given) > json::max_depth) {
    return Problem{Code::too_large,
                   fmt::format("The handoff is nested more than {} deep. Flatten it.", json::max_depth)};
  }
  constexpr std::array<std::pair<std::string_view, std::size_t>, 5> bounds{
      {{"relay_or_native_refs", max_side_text_bytes},
       {"private", max_side_text_bytes},
       {"forbidden_text", max_side_text_bytes},
       {"policy", max_policy_bytes},
       {"trace", max_trace_bytes}}};
  for (const auto& [name, bound] : bounds) {
    const json::Value* value = json::find(given, name);
    if (value != nullptr && json::written_size(*value) > bound) {
      return field_problem(Code::too_large, json::pointer_to("", name),
                           fmt::format("must be at most {} bytes as JSON", bound));
    }
  }
  return std::nullopt;
}

std::optional<Problem> check_question(const Handoff& handoff, const json::Value& question,
                                      std::size_t bytes) {
  if (bytes > static_cast<std::size_t>(handoff.policy.max_question_bytes)) {
    return Problem{Code::too_large,
                   fmt::format("The question is {} bytes, and policy.max_question_bytes is {}. Split the "
                               "input, or raise that, to at most 8388608.",
                               bytes, handoff.policy.max_question_bytes),
                   "/policy/max_question_bytes"};
  }
  if (auto problem = check_verdict_rule(handoff.policy.verdict)) return problem;
  const json::Value* contract = json::find(question, "return_contract");
  if (contract != nullptr) {
    if (auto problem = check_contract(*contract)) return problem;
  }
  if (auto problem = check_quote_pointers(question, handoff.policy.quote_pointers)) return problem;
  if (contract == nullptr) {
    if (!handoff.semantic) return std::nullopt;
    return field_problem(Code::invalid_request, "/return_contract",
                         "is required with a job: it is the JSON Schema of a valid answer");
  }
  return handoff.semantic ? check_gate(*contract, handoff.policy.verdict) : std::nullopt;
}

bool looks_derived(std::string_view id) {
  return id.size() == 34 && id.starts_with("h_") &&
         id.find_first_not_of("0123456789abcdef", 2) == std::string_view::npos;
}

std::optional<Problem> check_identity(const json::Value& given, const Submission& submission) {
  const Handoff& handoff = submission.handoff;
  if (handoff.gate.find('#') != std::string::npos) {
    return field_problem(Code::invalid_request, "/task_or_gate",
                         "must not contain #, which is reserved for seats and appeals");
  }
  // Or it could take the place of a question that has yet to be asked.
  if (!submission.has_derived_id() && looks_derived(handoff.id)) {
    return field_problem(
        Code::invalid_request, "/handoff_id",
        "has the form of a derived id, but is not this handoff's; leave it out, or choose another");
  }
  const auto stated = json::optional_string_at(json::member(given, "job"), "fingerprint");
  if (stated && *stated != handoff.fingerprint) {
    return field_problem(
        Code::fingerprint_mismatch, "/job/fingerprint",
        fmt::format(
            "is not that of the question, which is {}; leave it out if the question was meant to change",
            handoff.fingerprint));
  }
  return std::nullopt;
}

Expected<std::optional<ItemTerms>> take_item_terms(json::Value& given, json::Value& ledger) {
  if (json::find(given, "item") == nullptr) return std::nullopt;
  json::Value part(json::Object{{"item", std::move(given.get_object()["item"])}});
  given.get_object().stable_erase("item");
  static const RequestSchema schema(json::Object{{"properties", json::Object{{"item", item_schema()}}}});
  if (auto problem = schema.admit(part)) return *problem;
  if (json::Object* own = part.as_object()["item"].if_object(); own != nullptr && own->contains("ledger"))
    ledger = std::exchange(own->at("ledger"), nullptr);
  const json::Value& terms = json::member(part, "item");
  if (json::written_size(terms) > max_side_text_bytes)
    return field_problem(Code::too_large, "/item", "must be at most 1 MiB as JSON");
  return terms.is_null() ? std::nullopt : std::optional(item_terms_from(terms));
}

std::optional<Problem> set_aside(Submission& submission, const json::Value& given) {
  Handoff& handoff = submission.handoff;
  if (!submission.has_derived_id() || json::find(given, "panel") != nullptr)
    return field_problem(Code::invalid_request, "/item/aside", "cannot go with a handoff_id or a panel");
  if (handoff.worker_class.find('#') != std::string::npos)
    return field_problem(Code::invalid_request, "/target_worker_class",
                         "names a gate too, so it must not contain #");
  move_to_gate(submission,
               gate_of(submission.item.value().aside.value(), handoff.gate, handoff.worker_class));
  return check_gate_length(handoff, "/target_worker_class");
}

Expected<Submission> freeze(json::Value given, const std::string& caller,
                            const std::vector<std::string>& forbidden_text) {
  json::Value ledger;
  auto item = take_item_terms(given, ledger);
  if (!item) return item.error();
  if (auto problem = handoff_schema().admit(given)) return *problem;
  if (auto problem = check_sizes(given)) return *problem;
  if (json::find(given, "target_worker_class") == nullptr && json::find(given, "panel") == nullptr)
    return field_problem(Code::invalid_request, "/target_worker_class", "is required");

  const json::Value question = extract_question(given, !*item || (*item)->source.empty());
  const std::string canonical = json::canonical(question);
  Submission submission{.handoff = handoff_from(given, question, caller),
                        .forbidden_text = forbidden_text,
                        .permissions = json::strings_of(json::member(question, "permissions"))};
  Handoff& handoff = submission.handoff;
  if (auto problem = check_question(handoff, question, canonical.size())) return *problem;

  if (*item && !handoff.semantic)
    return field_problem(Code::invalid_request, "/item", "needs a job, as plain work has no standing");
  submission.item = std::move(*item);
  if (submission.item) submission.item->parts = parts_of(question, *submission.item);

  handoff.fingerprint = hash_of(canonical);
  handoff.question_bytes = std::ssize(canonical);
  handoff.outline = outline_of(question, handoff.question_bytes,
                               submission.item ? submission.item->shared_parts : std::nullopt);
  submission.derived_id = derived_id(handoff);
  handoff.id = json::optional_string_at(given, "handoff_id").value_or(submission.derived_id);
  handoff.job_id = json::optional_string_at(json::member(given, "job"), "job_id").value_or(handoff.id);
  if (auto problem = check_identity(given, submission)) return *problem;
  if (submission.item && submission.item->aside) {
    if (auto problem = set_aside(submission, given)) return *problem;
  }
  if (const json::Value* rule = json::find(given, "panel")) {
    auto panel = panel_for(handoff, *rule);
    if (!panel) return panel.error();
    handoff.ties = std::make_shared<const Ties>(Ties{std::move(*panel)});
  }

  submission.texts = std::make_shared<const Texts>(texts_from(given, question, submission));
  if (auto problem = add_recorded(submission, json::elements(ledger))) return *problem;
  if (forbidden_text.empty()) return submission;
  if (auto problem = check_not_carried(forbidden_text, question)) return *problem;
  if (auto problem = check_not_carried(forbidden_text, envelope_of(handoff, *submission.texts)))
    return *problem;
  return submission;
}

}  // namespace

Expected<Submission> intake(json::Value handoff, const std::string& caller) {
  const auto forbidden_text = json::strings_of(json::member(handoff, "forbidden_text"));
  auto submission = freeze(std::move(handoff), caller, forbidden_text);
  if (submission) return submission;
  // A refusal may quote a field's name or a pattern, and forbidden text must not reach an error.
  Problem problem = submission.error();
  for (std::size_t i = 0; i < forbidden_text.size(); ++i) {
    if (text::length(forbidden_text[i]) < shortest_forbidden_text) continue;
    const std::string citation = fmt::format("(forbidden_text[{}])", i);
    problem.detail = text::replaced(problem.detail, forbidden_text[i], citation);
    if (problem.pointer) problem.pointer = text::replaced(*problem.pointer, forbidden_text[i], citation);
  }
  return problem;
}

// A blank one is left out, so that a field added to bailiff later changes no fingerprint.
json::Value extract_question(json::Value& given, bool names_its_subject) {
  json::Object question(12);
  enum class Keep { always, unless_blank };
  const auto take = [&](json::Value& from, std::string_view name, Keep keep) {
    json::Value* value = from.get_object().if_contains(name);
    if (value != nullptr && (keep == Keep::always || !is_blank(*value))) question[name] = std::move(*value);
  };
  question["v"] = 1;
  given.get_object()["permissions"] = permissions_set_in(given);
  for (const auto* name :
       {"instructions", "artifact_refs", "input_fingerprints", "context_policy", "permissions"}) {
    take(given, name, Keep::unless_blank);
  }
  if (json::Value* job = given.get_object().if_contains("job")) {
    if (names_its_subject) job->get_object().emplace("subject_id", json::member(given, "resource_id"));
    for (const auto* name : {"contract_id", "subject_id", "independent_gate"})
      take(*job, name, Keep::unless_blank);
    for (const auto* name : {"rubric", "input"}) take(*job, name, Keep::always);
  }
  take(given, "return_contract", Keep::always);
  return question;
}

std::string derived_id(const Handoff& handoff) {
  return id_from("h_", json::hash_of_array({handoff.resource_id, handoff.gate, handoff.fingerprint}));
}

void move_to_gate(Submission& submission, std::string gate) {
  Handoff& handoff = submission.handoff;
  const bool has_own_job_id = handoff.job_id != handoff.id;
  handoff.gate = std::move(gate);
  handoff.id = submission.derived_id = derived_id(handoff);
  if (!has_own_job_id) handoff.job_id = handoff.id;
}

std::optional<Problem> check_not_carried(const std::vector<std::string>& forbidden_text,
                                         const json::Value& carried) {
  for (std::size_t i = 0; i < forbidden_text.size(); ++i) {
    if (!json::mentions(carried, forbidden_text[i])) continue;
    return field_problem(
        Code::invalid_request, json::pointer_to("/forbidden_text", i),
        "is in what the worker would be sent. Take it out of the question, its ids and its references");
  }
  return std::nullopt;
}

json::Value envelope_of(const Handoff& handoff, const Texts& texts) {
  json::Array seat_gates;
  if (const Panel* panel = handoff.panel()) {
    for (const PanelSeat& seat : panel->seats) seat_gates.emplace_back(handoff.gate + "#" + seat.name);
  }
  return json::Array{handoff.id,
                     handoff.job_id,
                     handoff.source_session_id(),
                     handoff.resource_id,
                     handoff.gate,
                     handoff.trace,
                     seat_gates,
                     json::member(read_part(texts.enclosures), "relay_or_native_refs")};
}

}  // namespace bailiff::rules
