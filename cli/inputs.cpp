#include "cli/inputs.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "cli/connection.hpp"
#include "cli/output/terminal.hpp"
#include "gates/walk.hpp"
#include "json/document.hpp"
#include "json/write.hpp"
#include "messages/request_schema.hpp"
#include "platform/text.hpp"
#include "rules/authority/authority.hpp"
#include "rules/intake/asking.hpp"
#include "rules/intake/intake.hpp"

namespace bailiff::cli {
namespace {

namespace fs = std::filesystem;

/// The largest question, in an encoding twice as wide.
constexpr std::size_t max_text_bytes = std::size_t{16} << 20;

[[noreturn]] void refuse(const std::string& message) {
  throw Failure(Exit::bad_input, message);
}

std::vector<gates::Pattern> patterns_of(const std::vector<std::string>& sources) {
  return {sources.begin(), sources.end()};
}

gates::Search search_for(const Options& options, const InputOptions& input) {
  // `run gate.yaml . > verdicts.txt` has made that file before the command starts.
  std::vector<fs::path> own{"/dev/stdout", "/dev/stderr", data_folder_of(options)};
  std::ranges::copy(DataFolder::own_files(data_folder_of(options)), std::back_inserter(own));
  if (const auto config = config_file_of(options)) own.push_back(*config);
  if (input.file == "-") own.emplace_back("/dev/stdin");
  std::error_code missing;
  std::erase_if(own, [&](const fs::path& path) { return !exists(path, missing); });
  return {input.texts, input.file, std::move(own), {patterns_of(input.include), patterns_of(input.exclude)}};
}

/// The part of a gate that is about files, and so no part of a handoff.
const RequestSchema& texts_schema() {
  static const RequestSchema schema(json::literal(R"({"properties": {"texts": {
    "type": "object", "additionalProperties": false,
    "properties": {
      "include": {"type": "array", "items": {"type": "string", "minLength": 1}},
      "exclude": {"type": "array", "items": {"type": "string", "minLength": 1}}
    }}}})"));
  return schema;
}

void set_default(json::Object& object, std::string_view name, const json::Value& value) {
  if (json::Value& present = object[name]; present.is_null()) present = value;
}

class Reader {
 public:
  Reader(const Options& options, const InputOptions& input, bool check_grants)
      : encoding_(options.encoding),
        file_(input.file),
        search_(search_for(options, input)),
        session_(text_or_null(input.session)),
        caller_(check_grants ? std::optional(local_caller(input.grants)) : std::nullopt) {}

  std::vector<Input> read() && {
    // Each is checked as it comes, so that a file of oversized questions is never in memory as a whole.
    if (const auto error = json::read_items(file_, encoding_, [this](Source source) { take(source); }))
      refuse(error->message);
    if (inputs_by_file_.empty())
      refuse(fmt::format("{}: the file holds no handoff. `bailiff init` writes one to start from.",
                         file_.string()));
    // File by file, whichever gates there are.
    std::vector<Input> inputs;
    for (std::vector<Input>& of_file : inputs_by_file_)
      std::ranges::move(of_file, std::back_inserter(inputs));
    return inputs;
  }

 private:
  /// One handoff, or template, in the file.
  using Source = json::Item;

  [[noreturn]] void refuse_at(const Source& source, const std::string& pointer,
                              std::string_view message) const {
    refuse(json::mistake_in(file_, source.document.line_of(source.pointer + pointer), message).message);
  }

  void take(Source& source) {
    // Text pasted from a web page brings them along, and YAML then finds no field.
    if (json::string_of(source.document.value).find(":\u00A0") != std::string_view::npos)
      refuse_at(source, "", "a non-breaking space follows a field's colon. Replace each with a plain space.");
    if (!source.document.value.is_object()) {
      refuse_at(source, "",
                "this is not a handoff, which has fields such as task_or_gate. The gate file comes first, "
                "and the texts after it.");
    }
    json::Object handoff = std::move(source.document.value.get_object());
    const json::Value texts = take_texts(source, handoff);
    if (search_.arguments.empty()) {
      inputs_by_file_.resize(1);
      return inputs_by_file_[0].push_back(checked(source, std::move(handoff), nullptr));
    }
    for (const gates::Spellings& file : files_for(texts)) {
      const auto [place, is_new] = places_.emplace(file.typed, inputs_by_file_.size());
      std::vector<Input>& of_file = is_new ? inputs_by_file_.emplace_back() : inputs_by_file_[place->second];
      // Each file is read once, as it may be a pipe.
      json::Value text = is_new ? text_in(file.typed) : *json::resolve(of_file[0].handoff, "/job/input/text");
      of_file.push_back(checked(source, filled(source, handoff, file, std::move(text)), &file.typed));
    }
  }

  json::Value take_texts(const Source& source, json::Object& handoff) const {
    if (!handoff.contains("texts")) return nullptr;
    json::Value part(json::Object{{"texts", handoff["texts"]}});
    handoff.stable_erase("texts");
    if (const auto problem = texts_schema().admit(part))
      refuse_at(source, problem->pointer.value_or(""), problem->detail);
    return json::member(part, "texts");
  }

  const std::vector<gates::Spellings>& files_for(const json::Value& texts) {
    const auto [known, is_new] = files_by_texts_.try_emplace(json::canonical(texts));
    if (!is_new) return known->second;
    search_.of_gate = {patterns_of(json::strings_of(json::member(texts, "include"))),
                       patterns_of(json::strings_of(json::member(texts, "exclude")))};
    auto found = gates::find_texts(search_);
    if (!found) {
      const std::vector<std::string> lines = text::split(found.error().message, '\n');
      std::for_each(lines.begin(), lines.end() - 1, complain);
      refuse(lines.back());
    }
    if (!found->left_out.empty()) notify(fmt::format("Files left out: {}.", found->left_out));
    return known->second = std::move(found->files);
  }

  [[nodiscard]] json::Value text_in(const fs::path& path) const {
    const auto content = read_text_file(path, encoding_, max_text_bytes);
    if (!content) refuse(content.error().message);
    if (text::trimmed(*content).empty())
      notify(fmt::format("{}: this file is empty, and is asked about as it is.", path.string()));
    return json::Value(*content);
  }

  [[nodiscard]] json::Object filled(const Source& source, json::Object handoff, const gates::Spellings& file,
                                    json::Value text) const {
    json::Object* holder = &handoff;
    std::string pointer;
    for (const auto* name : {"job", "input"}) {
      pointer = json::pointer_to(pointer, name);
      set_default(*holder, name, json::Object());
      holder = holder->at(name).if_object();
      if (holder == nullptr)
        refuse_at(source, pointer,
                  json::field_name(pointer) + " must be an object, to take each file's text.");
    }
    (*holder)["text"] = std::move(text);
    set_default(handoff, "resource_id", json::Value(file.id.string()));
    return handoff;
  }

  Input checked(const Source& source, json::Object handoff, const fs::path* text_file) {
    const json::Value gate = handoff.contains("task_or_gate") ? handoff["task_or_gate"] : json::Value();
    if (!session_.is_null()) handoff["source_session_id"] = session_;
    if (!json::string_of(gate).empty()) set_default(handoff, "source_session_id", gate);
    const auto submission = rules::intake(handoff, local_caller().name);
    auto problem = submission ? check(*submission) : submission.error();
    if (problem) refuse_at(source, problem->pointer.value_or(""), explained(*problem, text_file));
    const std::string line = std::to_string(source.document.line_of(source.pointer));
    return {std::move(handoff),
            text_file != nullptr ? text_file->string() : file_.string() + ":" + line,
            submission->handoff.resource_id,
            submission->handoff.fingerprint,
            submission->handoff.policy.priority,
            submission->handoff.source_session_id(),
            submission->handoff.gate,
            text_file != nullptr ? text_file->string() : ""};
  }

  std::optional<Problem> check(const Submission& submission) {
    if (auto problem = caller_ ? rules::check_authority(submission, *caller_) : std::nullopt) return problem;
    if (submission.has_derived_id()) return std::nullopt;
    const auto [first, is_new] =
        by_given_id_.try_emplace(submission.handoff.id, Dossier{submission.handoff, submission.texts});
    if (is_new || rules::ask_again(first->second, submission, {})) return std::nullopt;
    return field_problem(Code::idempotency_conflict, "/handoff_id",
                         "is given to two different handoffs. Give each its own, or leave it out");
  }

  static std::string explained(const Problem& problem, const fs::path* text_file) {
    const std::string pointer = problem.pointer.value_or("");
    if (text_file == nullptr) {
      const bool lacks_text =
          (pointer == "/resource_id" || pointer == "/job/input") && problem.detail.ends_with("is required.");
      return problem.detail +
             (lacks_text ? " If this file is a template, name the text files or their folder after it." : "");
    }
    const bool from_text = problem.code == Code::too_large || pointer == "/resource_id" ||
                           pointer.starts_with("/forbidden_text");
    return from_text ? fmt::format("with {}: {}", text_file->string(), problem.detail) : problem.detail;
  }

  std::string encoding_;
  fs::path file_;
  gates::Search search_;
  json::Value session_;
  std::optional<Caller> caller_;
  std::map<std::string, Dossier> by_given_id_;
  std::map<std::string, std::vector<gates::Spellings>> files_by_texts_;
  /// Where each text file is in `inputs_by_file_`.
  std::map<fs::path, std::size_t> places_;
  std::vector<std::vector<Input>> inputs_by_file_;
};

}  // namespace

std::vector<Input> read_inputs(const Options& options, const InputOptions& input, bool check_grants) {
  if (input.session && (input.session->empty() || text::has_control_character(as_text(*input.session))))
    refuse("--session takes a name, such as draft-2.");
  return Reader(options, input, check_grants).read();
}

}  // namespace bailiff::cli
