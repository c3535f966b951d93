#include "cli/inputs.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "cli/connection.hpp"
#include "cli/terminal.hpp"
#include "json/document.hpp"
#include "platform/text.hpp"
#include "rules/asking.hpp"
#include "rules/authority.hpp"
#include "rules/intake.hpp"
#include "runtime/config.hpp"

namespace bailiff::cli {
namespace {

namespace fs = std::filesystem;

/// The largest question, in an encoding twice as wide.
constexpr std::size_t max_text_bytes = std::size_t{16} << 20;

[[noreturn]] void refuse(const std::string& message) {
  throw Failure(Exit::bad_input, message);
}

/// Finds the files that TEXT names: folders in name order, to any depth, and each file once.
class TextFinder {
 public:
  explicit TextFinder(fs::path gate_file) : gate_file_(std::move(gate_file)) {}

  std::vector<fs::path> find(const std::vector<std::string>& names) && {
    for (const fs::path name : names) {
      try {
        const std::size_t before = visits_;
        add(name);
        if (visits_ == before)
          refuse(fmt::format("{}: this folder holds no file to ask about. Hidden files are left out.",
                             name.string()));
      } catch (const fs::filesystem_error& error) {
        refuse(fmt::format("{}: cannot read it: {}. Check the path.", error.path1().string(),
                           error.code().message()));
      }
    }
    return std::move(files_);
  }

 private:
  void add(const fs::path& path) {
    if (is_directory(path)) return add_folder(path);
    ++visits_;
    if (seen_.insert(absolute(path).lexically_normal()).second) files_.push_back(path);
  }

  void add_folder(const fs::path& folder) {
    const fs::path real = canonical(folder);
    if (!open_folders_.insert(real).second) return;  // A link back up.
    for (const fs::path& entry : std::set<fs::path>(fs::directory_iterator(folder), {})) {
      if (!is_left_out(entry)) add(entry);
    }
    open_folders_.erase(real);
  }

  [[nodiscard]] bool is_left_out(const fs::path& entry) const {
    // These are Windows' hidden files.
    const std::string name = text::ascii_lower(entry.filename().string());
    if (name.starts_with('.') || name == "thumbs.db" || name == "desktop.ini" || name == config_file_name)
      return true;
    std::error_code missing;
    return is_other(entry, missing) || equivalent(entry, gate_file_, missing);
  }

  fs::path gate_file_;
  std::vector<fs::path> files_;
  std::set<fs::path> seen_;
  std::set<fs::path> open_folders_;
  std::size_t visits_ = 0;
};

/// The same however either path was spelt, so that a fingerprint does not depend on where the command was
/// typed.
std::string resource_id_of(const fs::path& text_file, const fs::path& gate_file) {
  const fs::path base = absolute(gate_file).parent_path();
  fs::path id = absolute(text_file).lexically_normal().lexically_relative(base.lexically_normal());
  if (id.empty() || *id.begin() == "..") {
    // One of the two may have been reached through a link.
    const fs::path real = weakly_canonical(absolute(text_file).parent_path()) / text_file.filename();
    id = real.lexically_relative(weakly_canonical(base));
  }
  if (text::first_invalid(id.string()))
    refuse(fmt::format("{}: the file's name is not UTF-8. Rename it.", text_file.string()));
  return id.string();
}

void set_default(json::Object& object, std::string_view name, const json::Value& value) {
  if (json::Value& present = object[name]; present.is_null()) present = value;
}

class Reader {
 public:
  Reader(const Options& options, const InputOptions& input, bool check_grants)
      : encoding_(options.encoding),
        file_(input.file),
        session_(text_or_null(input.session)),
        caller_(check_grants ? std::optional(local_caller(input.grants)) : std::nullopt) {
    auto documents = json::read_documents(file_, encoding_);
    if (!documents) refuse(documents.error().message);
    documents_ = std::move(*documents);
    for (const json::Document& document : documents_) {
      if (!document.value.is_array()) sources_.push_back({&document, &document.value, ""});
      const json::Array& list = json::elements(document.value);
      for (std::size_t i = 0; i < list.size(); ++i)
        sources_.push_back({&document, &list[i], json::pointer_to("", i)});
    }
    if (sources_.empty())
      refuse(fmt::format("{}: the file holds no handoff. `bailiff init` writes one to start from.",
                         file_.string()));
  }

  std::vector<Input> read(const std::vector<std::string>& texts) && {
    if (texts.empty()) {
      for (const Source& source : sources_) add(source, object_of(source), nullptr);
    }
    for (const fs::path& path : TextFinder(file_).find(texts)) {
      const auto content = read_text_file(path, encoding_, max_text_bytes);
      if (!content) refuse(content.error().message);
      if (text::trimmed(*content).empty())
        notify(fmt::format("{}: this file is empty, and is asked about as it is.", path.string()));
      for (const Source& source : sources_) add(source, filled(source, path, *content), &path);
    }
    return std::move(inputs_);
  }

 private:
  /// One handoff, or template, in the file.
  struct Source {
    const json::Document* document;
    const json::Value* value;
    std::string pointer;
  };

  [[noreturn]] void refuse_at(const Source& source, const std::string& pointer,
                              std::string_view message) const {
    refuse(json::mistake_in(file_, source.document->line_of(source.pointer + pointer), message).message);
  }

  [[nodiscard]] json::Object object_of(const Source& source) const {
    if (!source.value->is_object()) {
      refuse_at(source, "",
                "this is not a handoff, which has fields such as task_or_gate. The gate file comes first, "
                "and the texts after it.");
    }
    return source.value->get_object();
  }

  [[nodiscard]] json::Object filled(const Source& source, const fs::path& path,
                                    const std::string& content) const {
    json::Object handoff = object_of(source);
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
    (*holder)["text"] = content;
    set_default(handoff, "resource_id", json::Value(resource_id_of(path, file_)));
    return handoff;
  }

  void add(const Source& source, json::Object handoff, const fs::path* text_file) {
    const json::Value gate = json::member(*source.value, "task_or_gate");
    if (!session_.is_null()) handoff["source_session_id"] = session_;
    if (!json::string_of(gate).empty()) set_default(handoff, "source_session_id", gate);
    const auto submission = rules::intake(handoff, local_caller().name);
    auto problem = submission ? check(*submission) : submission.error();
    if (problem) refuse_at(source, problem->pointer.value_or(""), explained(*problem, text_file));
    const std::string line = std::to_string(source.document->line_of(source.pointer));
    inputs_.push_back({std::move(handoff),
                       text_file != nullptr ? text_file->string() : file_.string() + ":" + line,
                       submission->handoff.resource_id, submission->handoff.fingerprint,
                       submission->handoff.policy.priority, submission->handoff.source_session_id()});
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
  json::Value session_;
  std::optional<Caller> caller_;
  std::vector<json::Document> documents_;
  std::vector<Source> sources_;
  std::map<std::string, Dossier> by_given_id_;
  std::vector<Input> inputs_;
};

}  // namespace

std::vector<Input> read_inputs(const Options& options, const InputOptions& input, bool check_grants) {
  if (input.session && (input.session->empty() || text::has_control_character(as_text(*input.session))))
    refuse("--session takes a name, such as draft-2.");
  return Reader(options, input, check_grants).read(input.texts);
}

}  // namespace bailiff::cli
