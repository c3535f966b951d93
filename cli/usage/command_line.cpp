#include "cli/usage/command_line.hpp"

#include <fmt/core.h>

#include "platform/log.hpp"
#include "platform/processes.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

const std::map<std::string, log::Level>& log_levels() {
  static const std::map<std::string, log::Level> levels{{"debug", log::Level::debug},
                                                        {"info", log::Level::info},
                                                        {"warn", log::Level::warn},
                                                        {"error", log::Level::error},
                                                        {"off", log::Level::off}};
  return levels;
}

class CommandsFirst : public CLI::Formatter {
 public:
  std::string make_help(const CLI::App* app, std::string name, CLI::AppFormatMode mode) const override {
    return make_description(app) + make_usage(app, name) + make_positionals(app) +
           make_subcommands(app, mode) + make_groups(app, mode) + "\n" + make_footer(app);
  }
};

}  // namespace

CommandLine::CommandLine() {
  app_.set_version_flag("--version", "bailiff " BAILIFF_VERSION);
  app_.footer("Start with `bailiff init`. `bailiff COMMAND --help` explains one command.");
  app_.require_subcommand(0, 1);
  app_.formatter(std::make_shared<CommandsFirst>());
  app_.get_formatter()->column_width(24);
  app_.get_formatter()->label("SUBCOMMAND", "COMMAND");
  add_common_options(app_);
  add_first_commands();
  add_judge_commands();
  add_evidence_commands();
  add_keeping_commands();
  add_server_commands();
  add_simulator();
  add_program_commands();
}

Exit CommandLine::execute(int argc, char** argv) {
  try {
    app_.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app_.exit(request);
    return Exit::ok;
  } catch (const CLI::ParseError& error) {
    throw Failure(Exit::bad_input, usage_mistake(error));
  }
  if (!chosen_)
    throw Failure(Exit::bad_input, "Name a command, such as `bailiff init`. `bailiff --help` lists them.");
  const bool serves = app_.got_subcommand("serve") || app_.got_subcommand("node");
  log::configure(log_levels().at(log_level_.value_or(serves                       ? "info"
                                                     : app_.got_subcommand("sim") ? "off"
                                                                                  : "warn")),
                 serves ? log::Format::json : log::Format::text);
  raise_descriptor_limit();
  return chosen_();
}

void CommandLine::add_common_options(CLI::App& app) {
  const std::string group = "Options for every command";
  option(app, "--config", "FILE", options_.config,
         "The config (default: the nearest bailiff.yaml, here or above)")
      ->group(group);
  option(app, "--data", "DIR", options_.data,
         "The data folder (default: .bailiff beside the config, or here)")
      ->group(group);
  option(app, "--server", "URL", options_.server,
         "Use this server, or one of URL,URL, with the token in BAILIFF_TOKEN")
      ->group(group);
  option(app, "--ca-file", "FILE", options_.ca_file, "Trust this certificate for --server")->group(group);
  option(app, "--encoding", "NAME", options_.encoding,
         "The encoding of files that are not UTF-8, such as gbk")
      ->group(group);
  app.add_flag("--json", options_.json, "Print JSON, one value a line")->group(group);
  app.add_option("--log-level", log_level_,
                 "debug, info, warn, error or off (default: warn; info for serve and node)")
      ->check(CLI::IsMember(log_levels()).description(""))
      ->type_name("LEVEL")
      ->group(group);
}

CLI::App& CommandLine::command(const std::string& name, const std::string& summary,
                               std::function<Exit()> action) {
  return *command(app_, name, summary, std::move(action)).group(group_);
}

CLI::App& CommandLine::family(const std::string& name, const std::string& summary) {
  CLI::App& added = *app_.add_subcommand(name, summary)->group(group_)->footer("")->require_subcommand(1);
  add_common_options(added);
  return added;
}

CLI::App& CommandLine::command(CLI::App& parent, const std::string& name, const std::string& summary,
                               std::function<Exit()> action) {
  CLI::App& added = *parent.add_subcommand(name, summary)->group("Commands")->footer("");
  added.callback([this, action = std::move(action)] { chosen_ = action; });
  add_common_options(added);
  return added;
}

CLI::App& CommandLine::with_id(CLI::App& app, bool is_required) {
  app.add_option("ID", id_, "An item's name, which means its verdict as it stands; or a handoff's id")
      ->required(is_required)
      ->type_name("");
  return app;
}

CLI::App& CommandLine::with_name(CLI::App& app, const std::string& name, const std::string& description) {
  option(app, name, "", id_, description)->required();
  return app;
}

CLI::Option* CommandLine::share_option(CLI::App& app, const std::string& name,
                                       std::optional<gates::Share>& target, const std::string& description) {
  const auto read = [name, &target](const std::string& given) {
    target = gates::share_in(given);
    if (!target) throw CLI::ValidationError(name, "write a percentage, such as 95% or 100%");
  };
  return app.add_option_function<std::string>(name, read, description)->type_name("SHARE");
}

CLI::Validator CommandLine::from_one_to(std::int64_t most) {
  return CLI::Range(std::int64_t{1}, most).description("");
}

std::string CommandLine::usage_mistake(const CLI::ParseError& error) {
  const CLI::App* deepest = &app_;
  std::string words;
  for (; !deepest->get_subcommands().empty(); words += deepest->get_name() + " ")
    deepest = deepest->get_subcommands().front();
  const CLI::App& context = *deepest;
  const std::string help = fmt::format("See `bailiff {}--help`.", words);
  const auto unknown = context.remaining();
  if (unknown.empty()) return fmt::format("{}. {}", error.what(), help);
  std::vector<std::string> known;
  for (const CLI::App* other : context.get_subcommands({})) known.push_back(other->get_name());
  for (const CLI::Option* option : context.get_options()) known.push_back(option->get_name());
  const auto meant = text::likely_meant(unknown.front(), known);
  return fmt::format("{} is not expected here{} {}", unknown.front(),
                     meant ? "; did you mean " + *meant + "?" : ".", help);
}

}  // namespace bailiff::cli
