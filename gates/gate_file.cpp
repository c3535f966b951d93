#include "gates/gate_file.hpp"

#include <algorithm>
#include <limits>
#include <span>

#include <fmt/core.h>

#include "gates/bad_input.hpp"
#include "gates/gate_schema.hpp"
#include "gates/plan.hpp"
#include "json/document.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"
#include "platform/unicode.hpp"
#include "rules/authority/authority.hpp"
#include "rules/intake/asking.hpp"
#include "rules/intake/contract.hpp"
#include "rules/intake/evening.hpp"
#include "rules/intake/intake.hpp"

namespace bailiff::gates {
namespace {

constexpr std::size_t most_mistakes = 20;

void set_default(json::Object& object, std::string_view name, const json::Value& value) {
  if (json::Value& present = object[name]; present.is_null()) present = value;
}

json::Value take_out(json::Object& object, std::string_view name) {
  json::Value* found = object.if_contains(name);
  if (found == nullptr) return nullptr;
  json::Value value = std::move(*found);
  object.stable_erase(name);
  return value;
}

/// Takes out the field that `pointer` is in, at most `depth` steps down. False if there is none.
bool take_out_at(json::Value& root, const std::string& pointer, std::size_t depth) {
  const auto steps = json::pointer_steps(pointer).value_or(std::vector<std::string>());
  json::Object* holder = root.if_object();
  for (std::size_t i = 0; i < steps.size() && holder != nullptr && holder->contains(steps[i]); ++i) {
    json::Object* inner = holder->at(steps[i]).if_object();
    if (i + 1 == std::min(depth, steps.size()) || inner == nullptr || !inner->contains(steps[i + 1]))
      return holder->stable_erase(steps[i]) > 0;
    holder = inner;
  }
  return false;
}

struct Mistake {
  std::size_t line = 0;
  std::string message;
};

[[noreturn]] void refuse_gate_file(std::vector<Mistake> mistakes) {
  std::ranges::stable_sort(mistakes, {}, &Mistake::line);
  std::string all;
  for (const Mistake& mistake : std::span(mistakes).first(std::min(mistakes.size(), most_mistakes)))
    all.append(all.empty() ? "" : "\n").append(text::printable(mistake.message));
  throw BadInput(mistakes.size() > most_mistakes ? all + "\nThere are more. Mend these, and run it again."
                                                 : all);
}

/// Reads one handoff or template. A field with a mistake is noted and taken out, so that the next is found
/// too.
class GateReader {
 public:
  GateReader(const Request& request, json::Item source, std::vector<Mistake>& mistakes)
      : request_(request), source_(std::move(source)), mistakes_(mistakes), earlier_(mistakes.size()) {}

  /// `given_ids` has those of the file so far.
  std::optional<Gate> read(std::map<std::string, Dossier>& given_ids) && {
    json::Value given = std::move(source_.document.value);
    if (!given.is_object()) refuse_as_no_gate(given);
    while (const auto problem = gate_schema().admit(given)) {
      note(*problem);
      if (mistakes_.size() > most_mistakes || !take_out_at(given, problem->pointer.value_or(""), 3))
        return std::nullopt;
    }
    json::Object& fields = given.get_object();
    const PlanFields sources{take_out(fields, "texts"), take_out(fields, "context"), take_out(fields, "rows"),
                             take_out(fields, "labels"), json::member(json::member(given, "job"), "input")};
    const json::Value spot_check = take_out(fields, "spot_check");
    has_rows_ = !sources.rows.is_null();
    is_template_ = is_template(sources, request_);
    move_rubric(fields);
    auto plan = std::make_unique<TextsPlan>(read_plan(
        sources, request_,
        {std::bind_front(&GateReader::note_field, this), std::bind_front(&GateReader::mentions, this)}));
    if (is_template_ && !plan->reading.is_exact) even(fields);
    const auto submission = admitted(given);
    if (submission) check_caller_and_id(*submission, given_ids);
    if (!submission) return std::nullopt;
    const Handoff& read = submission->handoff;
    auto checks = spot_check.is_null() ? std::nullopt : spot_check_from(spot_check, read);
    if (!plan->labels.empty() || (plan->rows && plan->rows->label)) {
      plan->label_words = {json::member(given, "return_contract"), read.policy.verdict};
      plan->key +=
          json::canonical(json::Array{json::member(given, "return_contract"), read.policy.verdict.positive});
    }
    if (mistakes_.size() > earlier_) return std::nullopt;
    const std::size_t line = source_.document.line_of(source_.pointer);
    plan->source = std::move(source_);
    return Gate{std::move(fields),
                line,
                is_template_ ? std::move(plan) : nullptr,
                read.gate,
                read.source_session_id(),
                read.resource_id,
                read.fingerprint,
                read.policy.priority,
                read.policy.max_question_bytes,
                read.semantic,
                std::move(checks)};
  }

 private:
  void note(const std::string& pointer, std::string_view message) {
    const std::size_t line = source_.document.line_of(source_.pointer + pointer);
    mistakes_.push_back({line, json::mistake_in(request_.gate_file, line, message).message});
  }
  void note(const Problem& problem) {
    const std::string pointer = problem.pointer.value_or("");
    std::string_view example;
    if (problem.detail.ends_with("must be an object.")) {
      example = pointer == "/texts/split"  ? " Write {heading: 2} or {pattern: \"^Chapter \"}."
                : pointer == "/texts"      ? " Write {from: [book.md]}."
                : pointer == "/rows"       ? " Write {from: answers.csv, input: [question, answer]}."
                : pointer == "/spot_check" ? " Write {class: editor, share: 5%}."
                : pointer == "/context"    ? " Write {bible: {file: bible.md}}."
                : pointer.starts_with("/context/")
                    ? " Write {file: bible.md}, {neighbour: -1} or {name: true}."
                    : "";
    }
    note(pointer, problem.detail + std::string(example));
  }
  void note_field(const std::string& pointer, std::string_view demand) {
    note(field_problem(Code::invalid_request, pointer, demand));
  }

  [[nodiscard]] bool mentions(std::string_view words) const {
    return std::ranges::any_of(std::span(mistakes_).subspan(earlier_), [&](const Mistake& mistake) {
      return mistake.message.find(words) != std::string::npos;
    });
  }

  /// Nothing after it is read: it may be one of millions.
  [[noreturn]] void refuse_as_no_gate(const json::Value& given) {
    // Text pasted from a web page brings them along, and YAML then finds no field.
    note("", json::string_of(given).find(":\u00A0") != std::string_view::npos
                 ? "a non-breaking space follows a field's colon. Replace each with a plain space."
                 : "this is not a gate, which has fields such as rubric. The gate file comes first, and the "
                   "texts after it.");
    refuse_gate_file(std::move(mistakes_));
  }

  void move_rubric(json::Object& fields) {
    json::Value rubric = take_out(fields, "rubric");
    if (rubric.is_null()) return;
    if (rubric == json::Array() || rubric == json::Object() ||
        (rubric.is_string() && text::trimmed(json::string_of(rubric)).empty()))
      note_field("/rubric", "is empty. Give the rules that each text must keep");
    set_default(fields, "job", json::Object());
    if (!json::member(fields["job"], "rubric").is_null())
      return note_field("/rubric", "is job.rubric, which is given too. Keep one of them");
    if (json::Object* job = fields["job"].if_object()) (*job)["rubric"] = std::move(rubric);
  }

  static void even(json::Object& fields) {
    rules::even_strings(fields);
    if (json::Value* job = fields.if_contains("job"); job != nullptr && job->is_object())
      rules::even_strings(job->get_object());
  }

  std::optional<SpotCheck> spot_check_from(const json::Value& given, const Handoff& handoff) {
    const std::string worker_class = json::optional_string_at(given, "class").value_or("editor");
    const auto share = share_in(word_in(json::member(given, "share")));
    if (!share) note_field("/spot_check/share", "must be a share of the items, such as 5%");
    if (!handoff.semantic || handoff.policy.verdict.positive.empty()) {
      note_field("/spot_check", "needs a gate that gives verdicts");
    } else if (worker_class == handoff.worker_class || worker_class.find('#') != std::string::npos) {
      note_field("/spot_check/class", "must be a class other than the gate's own judge, and have no #");
    }
    return share ? std::optional(SpotCheck{{Aside::spot_check, worker_class}, *share}) : std::nullopt;
  }

  void fill_defaults(json::Object& fields) const {
    const auto is_unset = [&](std::string_view name) {
      return !fields.contains(name) || fields[name].is_null();
    };
    const std::string stem = request_.gate_file.stem();
    if (request_.gate_file != "-" && !text::first_invalid(stem))
      set_default(fields, "task_or_gate", json::Value(text::replaced(text::composed(stem), "#", "-")));
    if (is_unset("panel")) set_default(fields, "target_worker_class", "reviewer");
    if (request_.session) fields["source_session_id"] = *request_.session;
    if (!is_unset("task_or_gate") && fields["task_or_gate"].is_string())
      set_default(fields, "source_session_id", json::Value(fields["task_or_gate"]));
    if (is_template_) set_default(fields, "job", json::Object());
    json::Value* job = fields.if_contains("job");
    if (job == nullptr || !job->is_object()) return;
    if (is_template_) {
      set_default(job->get_object(), "input", json::Object());
      if (json::Object* input = job->at("input").if_object(); input != nullptr && !has_rows_)
        (*input)["text"] = "";
    }
    if (!is_unset("return_contract")) return;
    fields["return_contract"] = rules::standard_contract();
    set_default(fields, "policy", json::Object());
    if (json::Object* policy = fields["policy"].if_object())
      set_default(*policy, "quote_pointers", json::Array{rules::standard_quote_pointer});
  }

  /// It is checked as the runtime will check it.
  std::optional<Submission> admitted(json::Value& given) {
    for (std::set<std::string> seen; mistakes_.size() <= most_mistakes;) {
      fill_defaults(given.get_object());
      json::Value trial = given;
      if (is_template_) {
        set_default(trial.get_object(), "resource_id", "text");
        if (json::Object* job = trial.at("job").if_object()) job->erase("fingerprint");
      }
      auto submission = rules::intake(std::move(trial), local_caller().name);
      if (submission && is_template_ && !given.at("job").at("input").is_object())
        note_field("/job/input", "must be an object, to take each file's text");
      if (submission) return std::move(*submission);
      const Problem& problem = submission.error();
      const std::string pointer = problem.pointer.value_or("");
      if (!seen.insert(pointer).second) break;
      if (!(problem.detail.ends_with("is required.") ? stand_in_for(given, problem)
                                                     : note_and_take_out(given, problem)))
        break;
    }
    return std::nullopt;
  }

  bool note_and_take_out(json::Value& given, const Problem& problem) {
    note(problem);
    const std::string pointer = problem.pointer.value_or("");
    taken_out_.insert(pointer);
    // These follow from the field, and would be wrong for the one that stands in for it.
    if (pointer.starts_with("/return_contract")) {
      for (const auto* setting : {"/policy/quote_pointers", "/policy/verdict_pointer", "/policy/positive"}) {
        if (json::resolve(given, setting) != nullptr) take_out_at(given, setting, 2);
      }
    }
    if (pointer == "/task_or_gate" &&
        json::member(given, "source_session_id") == json::member(given, "task_or_gate"))
      given.as_object().erase("source_session_id");
    return take_out_at(given, pointer,
                       pointer.starts_with("/job/") || pointer.starts_with("/policy/") ? 2 : 1);
  }

  /// For a field that is required. False if nothing can take its place.
  bool stand_in_for(json::Value& given, const Problem& problem) {
    const std::string pointer = problem.pointer.value_or("");
    const std::string name = pointer.substr(pointer.rfind('/') + 1);
    const auto is_misspelt = [&](const Mistake& mistake) {
      return mistake.message.ends_with("did you mean " + name + "?") ||
             (pointer.starts_with("/job/") && mistake.message.ends_with("did you mean job?"));
    };
    const bool lacks_texts = pointer == "/resource_id" || pointer == "/job/input";
    if (lacks_texts && !std::exchange(lacks_texts_, true) && mistakes_.size() == earlier_) {
      note(pointer,
           problem.detail +
               " If this gate is for texts, name their files or their folder after it, or in texts.from.");
    } else if (!lacks_texts && !taken_out_.contains(pointer) &&
               std::none_of(mistakes_.begin() + static_cast<std::ptrdiff_t>(earlier_), mistakes_.end(),
                            is_misspelt)) {
      note(pointer, pointer == "/job/rubric" ? "rubric is required: the rules that each text must keep."
                                             : problem.detail);
    }
    json::Value* holder = pointer.starts_with("/job/") ? &given.at("job")
                          : pointer.rfind('/') == 0    ? &given
                                                       : nullptr;
    if (holder != nullptr) holder->as_object()[name] = "missing";
    return holder != nullptr;
  }

  void check_caller_and_id(const Submission& submission, std::map<std::string, Dossier>& given_ids) {
    if (auto problem = request_.caller ? rules::check_authority(submission, *request_.caller) : std::nullopt)
      note(*problem);
    if (submission.has_derived_id()) return;
    const auto [first, is_new] =
        given_ids.try_emplace(submission.handoff.id, Dossier{submission.handoff, submission.texts});
    if (!is_new && !rules::ask_again(first->second, submission, {}))
      note_field("/handoff_id", "is given to two different handoffs. Give each its own, or leave it out");
  }

  const Request& request_;
  json::Item source_;
  std::vector<Mistake>& mistakes_;
  /// How many of those are of the gates before it.
  std::size_t earlier_;
  bool is_template_ = false;
  bool has_rows_ = false;
  bool lacks_texts_ = false;
  std::set<std::string> taken_out_;
};

}  // namespace

std::vector<Gate> read_gates(const Request& request) {
  std::vector<Gate> gates;
  std::vector<Mistake> mistakes;
  std::map<std::string, Dossier> given_ids;
  // Each is checked as it comes, so that a file of oversized questions is never in memory as a whole.
  const auto error = json::read_items(request.gate_file, request.encoding, [&](json::Item source) {
    if (auto gate = GateReader(request, std::move(source), mistakes).read(given_ids))
      gates.push_back(std::move(*gate));
    if (mistakes.size() > most_mistakes) refuse_gate_file(std::move(mistakes));
  });
  if (error) mistakes.push_back({std::numeric_limits<std::size_t>::max(), error->message});
  if (gates.empty() && mistakes.empty())
    throw BadInput(fmt::format("{}: the file holds no gate. `bailiff init` writes one to start from.",
                               request.gate_file.string()));
  if (!mistakes.empty()) refuse_gate_file(std::move(mistakes));
  return gates;
}

}  // namespace bailiff::gates
