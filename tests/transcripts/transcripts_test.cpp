// A transcript is commands, a line of dashes, and what they come to, up to an empty line. A line that starts
// with # begins a new story, on a new store. With BAILIFF_REWRITE set, the files are given today's output.

#include <fstream>
#include <sstream>

#include <catch2/catch.hpp>

#include "tests/transcripts/commands.hpp"

namespace bailiff::test {
namespace {

void play(const std::string& name) {
  const auto file = std::filesystem::path(BAILIFF_TRANSCRIPTS) / name;
  const bool rewrites = secure_getenv("BAILIFF_REWRITE") != nullptr;
  std::istringstream lines(read_file(file));
  std::optional<Commands> commands;
  std::string rewritten;
  std::string output;
  std::string story;
  for (std::string line; std::getline(lines, line);) {
    rewritten += line + "\n";
    if (line.starts_with('#')) {
      story = line;
      commands.emplace();
    } else if (line == "----") {
      std::string expected;
      while (std::getline(lines, line) && !line.empty()) expected += line + "\n";
      output += commands.value().changes();
      INFO(story);
      if (!rewrites) CHECK(output == expected);
      CHECK(commands.value().is_sound());
      rewritten += std::exchange(output, {}) + (lines ? "\n" : "");
    } else if (!line.empty()) {
      output += commands.value().run(line);
    }
  }
  if (rewrites) std::ofstream(file) << rewritten;
}

}  // namespace

TEST_CASE("the transcript of panels") {
  play("panels.txt");
}

TEST_CASE("the transcript of ladders") {
  play("ladders.txt");
}

TEST_CASE("the transcript of measurements and spot checks") {
  play("asides.txt");
}

TEST_CASE("the transcript of appeals") {
  play("appeals.txt");
}

TEST_CASE("the transcript of bundles") {
  play("bundles.txt");
}

}  // namespace bailiff::test
