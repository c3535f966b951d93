#include <fmt/core.h>

#include "cli/commands/sim/report.hpp"
#include "cli/connection.hpp"
#include "cli/output/terminal.hpp"
#include "json/document.hpp"
#include "json/write.hpp"

namespace bailiff::cli {
namespace {

sim::History read_history(const Options& options, const std::string& file) {
  auto lines = json::read_documents(file, options.encoding);
  if (!lines) throw Failure(Exit::bad_input, lines.error().message);
  if (lines->empty())
    throw Failure(Exit::bad_input, file + " is empty. Record one call a line in it, as JSON.");
  sim::History history;
  for (json::Document& line : *lines) {
    if (const auto problem = history.add(std::move(line.value)))
      throw Failure(Exit::bad_input, json::mistake_in(file, line.line_of(""), problem->detail).message);
  }
  return history;
}

}  // namespace

Exit judge_history(const Options& options, const std::string& file) {
  const sim::History history = read_history(options, file);
  sim::Survey stored;
  with_client(find_existing_place(options), {}, [&](Client& client) {
    stored = sim::survey([&](std::string_view operation, const json::Object& body) {
      return body_of(client.call(operation, body));
    });
  });
  if (std::ranges::any_of(stored.journal,
                          [](const json::Value& entry) { return entry.at("action") == "pruned"; }))
    throw Failure(
        Exit::bad_input,
        "The store has been pruned, so it lacks the texts that a history is held against. Judge a history "
        "before you prune.");
  const auto violations = judge(sim::Observations(history, stored));
  if (options.json) {
    print_json(json::write(json::Object{{"calls", history.calls.size()},
                                        {"handoffs", stored.handoffs.size()},
                                        {"violations", violations.size()},
                                        {"broken", to_json(violations)}}));
  } else {
    print_violations(violations);
    print_line(fmt::format("{}, {} and {} were held against {}.", count_of(std::ssize(history.calls), "call"),
                           count_of(std::ssize(history.reviews), "review"),
                           count_of(std::ssize(history.effects), "effect"),
                           count_of(std::ssize(stored.handoffs), "stored handoff")));
    if (violations.empty()) print_line("Every promise held.", Tone::good);
  }
  return violations.empty() ? Exit::ok : Exit::negative;
}

}  // namespace bailiff::cli
