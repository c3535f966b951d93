#include "tests/support/fixtures.hpp"

#include <fstream>

#include <fmt/core.h>

#include "platform/ensure.hpp"
#include "rules/intake/intake.hpp"

namespace bailiff::test {
namespace {

void merge(json::Object& into, const json::Object& changes) {
  for (const auto& change : changes) {
    json::Value& present = into[change.key()];
    if (present.is_object() && change.value().is_object() && change.key() != "return_contract") {
      merge(present.get_object(), change.value().get_object());
    } else {
      present = change.value();
    }
  }
}

}  // namespace

std::optional<std::filesystem::path> reference_data(const std::string& name) {
  auto path = std::filesystem::path(BAILIFF_REFERENCE_DATA) / name;
  if (exists(path)) return path;
  fmt::print("Skipped: the reference data is absent.\n");
  return std::nullopt;
}

std::string read_file(const std::filesystem::path& path) {
  std::string bytes(file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

json::Value review(std::string_view changes) {
  json::Value handoff = literal(R"({
    "source_session_id": "draft", "target_worker_class": "reviewer", "resource_id": "ch1", "task_or_gate": "continuity",
    "return_contract": {"type": "object", "required": ["verdict"], "additionalProperties": false,
                        "properties": {"reason": {"type": "string"}, "verdict": {"enum": ["pass", "reject"]}}},
    "job": {"input": {"text": "Mira opened the letter."}, "rubric": ["No one acts on what they cannot know."]}
  })");
  merge(handoff.as_object(), literal(changes).as_object());
  return handoff;
}

Submission submission_of(json::Value handoff, const std::string& caller) {
  auto submission = rules::intake(std::move(handoff), caller);
  if (!submission) throw std::runtime_error(submission.error().detail);
  return std::move(*submission);
}

std::string verdict(std::string_view word) {
  return fmt::format(R"({{"verdict": "{}"}})", word);
}

Route route(const std::string& name, std::int64_t concurrency) {
  return {.name = name, .classes = {"reviewer"}, .concurrency = concurrency, .command = {name}};
}

std::string at(const json::Value& value, std::string_view pointer) {
  const json::Value* found = json::resolve(value, pointer);
  if (found == nullptr) return "(absent)";
  return found->is_string() ? std::string(json::string_of(*found)) : json::write(*found);
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent) {
  std::string name = parent / "bailiff-test-XXXXXX";
  ensure(mkdtemp(name.data()) != nullptr, "a test can make a folder");
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

}  // namespace bailiff::test
