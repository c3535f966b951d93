#pragma once

#include <filesystem>

#include "json/parse.hpp"
#include "json/write.hpp"
#include "messages/route.hpp"
#include "messages/submission.hpp"
#include "sim/world/dice.hpp"

namespace bailiff::test {

using json::literal;
using sim::Dice;

/// A part of the public test data, which lives beside the checkout. If it is absent this says so, and the
/// test is reported as skipped.
std::optional<std::filesystem::path> reference_data(const std::string& name);

std::string read_file(const std::filesystem::path& path);

/// A chapter review with a pass-or-reject contract. `changes` is merged in, and a null in it removes a
/// member.
json::Value review(std::string_view changes = "{}");
Submission submission_of(json::Value handoff, const std::string& caller = "local");

/// A reply that meets `review`'s contract.
std::string verdict(std::string_view word);

Route route(const std::string& name, std::int64_t concurrency = 4);

/// The value at `pointer`, as text if it is a string and otherwise as JSON; "(absent)" if there is none.
std::string at(const json::Value& value, std::string_view pointer);

bool contains(std::string_view text, std::string_view part);

class TemporaryFolder {
 public:
  TemporaryFolder() : TemporaryFolder(std::filesystem::temp_directory_path()) {}
  explicit TemporaryFolder(const std::filesystem::path& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] std::string operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace bailiff::test
