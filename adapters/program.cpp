#include "adapters/program.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "adapters/secrets.hpp"
#include "platform/descriptor.hpp"
#include "platform/ensure.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

bool always_passed(std::string_view name) {
  return name == "PATH" || name == "LANG" || name == "LANGUAGE" || name.starts_with("LC_");
}

/// An answer may rightly hold another variable's value, such as a model's name or a path.
bool names_a_secret(std::string_view name) {
  constexpr std::array words{"key", "token", "secret", "pass", "credential"};
  return std::ranges::any_of(words, [lower = text::ascii_lower(name)](const char* word) {
    return lower.find(word) != std::string::npos;
  });
}

std::string why_not_started(const std::string& program, int error) {
  std::string remedy = "Mend that, or the command.";
  if (error == EMFILE || error == EAGAIN || error == ENOMEM)
    remedy = "Lower the concurrency, or raise this process's limits.";
  if (error == EACCES) remedy = "Make it executable, or put its interpreter first in the command.";
  if (error == ENOEXEC) remedy = "Give it a #! line, or put its interpreter first in the command.";
  if (error == ENOENT)
    remedy =
        "Install it, or correct the command: a file of your own is written ./name. If the file is there, "
        "check its #! line.";
  return fmt::format("{} could not be started: {}. {}", program, system_message(error), remedy);
}

}  // namespace

Variables passed_on(const Variables& ours, const std::vector<std::string>& names) {
  Variables passed = ours;
  std::erase_if(passed, [&](const auto& variable) {
    return !always_passed(variable.first) && std::ranges::count(names, variable.first) == 0;
  });
  return passed;
}

Program::Program(Route route, Processes& processes, const Variables& variables)
    : route_(std::move(route)), processes_(processes), variables_(passed_on(variables, route_.env)) {}

ProcessSpec Program::spec() const {
  return {.command = route_.command,
          .variables = variables_,
          .timeout = route_.timeout,
          .max_output_bytes = max_reply_bytes};
}

void Program::run(ProcessSpec spec, std::stop_token stop, Processes::Done done) const {
  processes_.run(std::move(spec), std::move(stop), [this, done = std::move(done)](ProcessResult result) {
    for (const auto& [name, value] : variables_) {
      if (always_passed(name)) continue;
      result.errors = without_secret(std::move(result.errors), name, value);
      if (names_a_secret(name)) result.output = without_key(std::move(result.output), name, value);
    }
    done(std::move(result));
  });
}

Failure Program::failure_of(const ProcessResult& result) const {
  const auto failure = [&](Blame blame, std::string code, std::string detail) {
    return Failure{.blame = blame,
                   .code = std::move(code),
                   .detail = std::move(detail),
                   .diagnostics = result.errors,
                   .is_free = result.end == ProcessEnd::not_started};
  };
  switch (result.end) {
    case ProcessEnd::exited:
      return failure(Blame::call, "exit_status",
                     fmt::format("The command exited with status {}.", result.status));
    case ProcessEnd::signalled:
      return failure(Blame::call, "crashed",
                     fmt::format("The command was killed by signal {}.", result.status));
    case ProcessEnd::timed_out:
      return failure(Blame::call, "timeout",
                     fmt::format("The command gave no answer within the judge's timeout_ms, {}.",
                                 route_.timeout.count()));
    case ProcessEnd::flooded:
      return failure(Blame::call, "too_large", "The command wrote more than 4 MiB to stdout.");
    case ProcessEnd::stopped: return failure(Blame::runtime, "stopped", "The command was stopped.");
    case ProcessEnd::not_started:
      return failure(Blame::route, "cannot_start", why_not_started(route_.command.at(0), result.status));
  }
  broken_invariant("every end of a process has a meaning");
}

Checkup Program::look() const {
  const std::string& name = route_.command.at(0);
  const auto program = find_program(name, variables_);
  if (!program || access(program->c_str(), X_OK) != 0)
    return {false, why_not_started(name, program ? errno : ENOENT)};
  for (const std::string& variable : route_.env) {
    if (!variables_.contains(variable))
      return {true, fmt::format("{} is there. The variable {}, which it would be given, is not set.",
                                *program, variable)};
  }
  return {true, *program + " is there."};
}

}  // namespace bailiff
