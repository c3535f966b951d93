#include "adapters/command.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "messages/codecs.hpp"
#include "platform/descriptor.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

/// Room for an output of 1 MiB, and for thinking before it.
constexpr std::size_t max_reply_bytes = std::size_t{4} << 20;
/// A shorter value is a setting such as "1", and hiding it would garble the text.
constexpr std::size_t shortest_secret = 8;

bool always_passed(std::string_view name) {
  return name == "PATH" || name == "LANG" || name == "LANGUAGE" || name.starts_with("LC_");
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

CommandAdapter::CommandAdapter(Route route, Processes& processes, const Variables& variables)
    : route_(std::move(route)), processes_(processes), variables_(passed_on(variables, route_.env)) {}

void CommandAdapter::call(const Packet& packet, std::stop_token stop, Done done) const {
  ProcessSpec spec{route_.command, variables_, to_text(packet) + "\n", route_.timeout, max_reply_bytes};
  processes_.run(std::move(spec), std::move(stop), [this, done = std::move(done)](ProcessResult result) {
    done(outcome_of(std::move(result)));
  });
}

Outcome CommandAdapter::outcome_of(ProcessResult result) const {
  const auto failure = [&](Blame blame, std::string code, std::string detail) {
    return Failure{blame, std::move(code), std::move(detail), without_secrets(std::move(result.errors)),
                   std::move(result.output)};
  };
  switch (result.end) {
    case ProcessEnd::exited:
      if (result.status == 0) break;
      return failure(Blame::call, "exit_status",
                     fmt::format("The command exited with status {}.", result.status));
    case ProcessEnd::signalled:
      return failure(Blame::call, "crashed",
                     fmt::format("The command was killed by signal {}.", result.status));
    case ProcessEnd::timed_out:
      return failure(Blame::call, "timeout",
                     fmt::format("The command gave no answer within the route's timeout_ms, {}.",
                                 route_.timeout.count()));
    case ProcessEnd::flooded:
      return failure(Blame::call, "too_large", "The command wrote more than 4 MiB to stdout.");
    case ProcessEnd::stopped: return failure(Blame::runtime, "stopped", "The command was stopped.");
    case ProcessEnd::not_started:
      return failure(Blame::route, "cannot_start", why_not_started(route_.command.at(0), result.status));
  }
  return Answer{.text = std::move(result.output), .model = route_.model};
}

// A program that crashes often prints its environment or its request.
std::string CommandAdapter::without_secrets(std::string text) const {
  for (const auto& [name, value] : variables_) {
    if (!always_passed(name) && value.size() >= shortest_secret)
      text = text::replaced(text, value, fmt::format("${}", name));
  }
  return text;
}

}  // namespace bailiff
