#include "cli/inputs.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "cli/connection.hpp"
#include "cli/output/terminal.hpp"
#include "gates/ledger.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {

gates::Questions read_questions(const Options& options, const InputOptions& input, bool check_grants,
                                bool keeps_columns, std::shared_ptr<gates::Ledger> ledger) {
  if (input.session && (input.session->empty() || text::has_control_character(as_text(*input.session))))
    throw Failure(Exit::bad_input, "--session takes a name, such as draft-2.");
  // `run gate.yaml . > verdicts.txt` has made that file before the command starts.
  std::vector<std::filesystem::path> own{"/dev/stdout", "/dev/stderr", data_folder_of(options)};
  std::ranges::copy(DataFolder::own_files(data_folder_of(options)), std::back_inserter(own));
  if (const auto config = config_file_of(options)) own.push_back(*config);
  if (ledger) own.push_back(ledger->folder());
  if (const auto config = options.server.empty() ? config_file_of(options) : std::nullopt) {
    if (const auto read = load_config(*config, options.encoding); read && !read->ledger.empty())
      own.push_back(read->ledger);
  }
  if (input.file == "-") own.emplace_back("/dev/stdin");
  return gates::Questions({.gate_file = input.file,
                           .arguments = input.texts,
                           .patterns = {{input.include.begin(), input.include.end()},
                                        {input.exclude.begin(), input.exclude.end()}},
                           .own_files = std::move(own),
                           .encoding = options.encoding,
                           .session = input.session,
                           .caller = check_grants ? std::optional(local_caller(input.grants)) : std::nullopt,
                           .keeps_columns = keeps_columns,
                           .needs_arguments = input.passes_if_empty,
                           .ledger = std::move(ledger),
                           .notify = notify});
}

void check_judges_differ(const std::vector<std::string>& classes, const std::vector<Route>& routes) {
  std::map<std::string, std::string> by_route;
  for (const std::string& name : classes) {
    const auto first = std::ranges::find_if(
        routes, [&](const Route& route) { return std::ranges::count(route.classes, name) > 0; });
    if (first == routes.end() || first->kind == RouteKind::human) continue;
    if (const auto [other, is_new] = by_route.emplace(first->name, name); !is_new)
      throw Failure(
          Exit::bad_input,
          fmt::format("The classes {} and {} are one judge, as both go to the route {}. Give each a route "
                      "of its own.",
                      other->second, name, first->name));
  }
}

}  // namespace bailiff::cli
