#include <functional>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "platform/log.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "bailiff " BAILIFF_VERSION);
    app_.footer("Start with `bailiff init`. `bailiff COMMAND --help` explains one command.");
    app_.require_subcommand(0, 1);
    app_.get_formatter()->column_width(24);
    add_common_options(app_);
    add_input_commands();
    add_store_commands();
  }

  Exit execute(int argc, char** argv) {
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
    log::set_level(log_levels_.at(log_level_));
    return chosen_();
  }

 private:
  void add_common_options(CLI::App& app) {
    const std::string group = "Options for every command";
    app.add_option("--config", options_.config,
                   "The config (default: the nearest bailiff.yaml, here or above)")
        ->type_name("FILE")
        ->group(group);
    app.add_option("--data", options_.data, "The data folder (default: .bailiff beside the config, or here)")
        ->type_name("DIR")
        ->group(group);
    app.add_option("--encoding", options_.encoding, "The encoding of files that are not UTF-8, such as gbk")
        ->type_name("NAME")
        ->group(group);
    app.add_flag("--json", options_.json, "Print JSON, one value a line")->group(group);
    app.add_option("--log-level", log_level_, "debug, info (every attempt), warn (the default), error or off")
        ->check(CLI::IsMember(log_levels_).description(""))
        ->type_name("LEVEL")
        ->group(group);
  }

  CLI::App& command(const std::string& name, const std::string& summary, std::function<Exit()> action) {
    CLI::App& added = *app_.add_subcommand(name, summary)->group("Commands")->footer("");
    added.callback([this, action = std::move(action)] { chosen_ = action; });
    add_common_options(added);
    return added;
  }

  CLI::App& with_input(CLI::App& app) {
    app.add_option("FILE", input_.file, "Handoffs, as YAML, JSON or JSON Lines; - for stdin")
        ->required()
        ->type_name("");
    app.add_option("TEXT", input_.texts, "Files or folders. FILE is then a template, asked of each file")
        ->type_name("");
    return app;
  }

  CLI::App& with_grants(CLI::App& app) {
    app.add_option("--grant", input_.grants, "Let the handoffs set this permission; may be repeated")
        ->type_name("NAME")
        ->allow_extra_args(false);
    return app;
  }

  CLI::App& with_id(CLI::App& app) {
    app.add_option("ID", id_, "The handoff's id, or a resource's id for its latest handoff")
        ->required()
        ->type_name("");
    return app;
  }

  void add_input_commands() {
    command("init", "Write a config, a gate and three chapters to try",
            [this] { return init(options_, folder_); })
        .add_option("DIR", folder_, "Where (default: here)")
        ->type_name("");

    CLI::App& runs = with_grants(with_input(command("run", "Ask each question once, and report the verdicts",
                                                    [this] { return run(options_, input_, run_); })));
    runs.add_option("--consumer", run_.consumer, "The name on the receipts (default: cli)")
        ->type_name("NAME");
    runs.add_flag("--wait", run_.wait, "Also wait for handoffs that no route can carry now");
    runs.add_flag("--retry-failed", run_.retry_failed, "Revive handoffs that have used up their attempts");
    runs.add_flag("--accept-flagged", run_.accept_flagged,
                  "Accept a pass although a discarded reply was negative");
    runs.footer(
        "Exit status: 0 all passed; 1 a result is negative, flagged or lacks its verdict;\n"
        "2 bad usage, input or config; 3 some handoff has no result; 130 interrupted.\n"
        "It is safe to stop at any moment: the same command goes on where it stopped.");

    with_grants(with_input(command("submit", "Store the questions, and ask nobody yet",
                                   [this] { return submit(options_, input_); })));
    with_input(command("fingerprint", "Print each question's fingerprint",
                       [this] { return fingerprint(options_, input_); }));
  }

  void add_store_commands() {
    with_id(command("show", "Tell one handoff's story", [this] { return show(options_, id_); }));

    CLI::App& lists =
        command("list", "List handoffs, oldest first", [this] { return list(options_, list_); });
    lists.add_option("--state", list_.state, "queued, leased, validated, consumed, failed or cancelled")
        ->type_name("STATE");
    lists.add_option("--session", list_.session, "Only those that this session asked for")->type_name("ID");
    lists.add_option("--gate", list_.gate, "Only those at this gate")->type_name("NAME");
    lists.add_option("--resource", list_.resource, "Only those about this resource")->type_name("ID");
    lists.add_option("--limit", list_.limit, "At most this many (default: all)")
        ->check(CLI::Range(1, 1'000'000'000).description(""))
        ->type_name("N");

    CLI::App& retries = with_id(command("retry", "Queue a failed or cancelled handoff again",
                                        [this] { return retry(options_, id_, retry_); }));
    retries.add_option("--class", retry_.worker_class, "Send it to this worker class instead")
        ->type_name("NAME");
    retries.add_option("--policy", retry_.policy, "Settings to replace, such as '{max_attempts: 10}'")
        ->type_name("YAML");

    with_id(command("cancel", "Stop a handoff that has no result", [this] { return cancel(options_, id_); }));
    command("check", "Audit the store; exit 1 if it is damaged", [this] { return check(options_); });
  }

  std::string usage_mistake(const CLI::ParseError& error) {
    const auto given = app_.get_subcommands();
    const CLI::App& context = given.empty() ? app_ : *given.front();
    const std::string help =
        fmt::format("See `bailiff {}--help`.", given.empty() ? "" : context.get_name() + " ");
    const auto unknown = context.remaining();
    if (unknown.empty()) return fmt::format("{}. {}", error.what(), help);
    std::vector<std::string> known;
    for (const CLI::App* other : context.get_subcommands({})) known.push_back(other->get_name());
    for (const CLI::Option* option : context.get_options()) known.push_back(option->get_name());
    const auto meant = text::likely_meant(unknown.front(), known);
    return fmt::format("{} is not expected here{} {}", unknown.front(),
                       meant ? "; did you mean " + *meant + "?" : ".", help);
  }

  const std::map<std::string, log::Level> log_levels_{{"debug", log::Level::debug},
                                                      {"info", log::Level::info},
                                                      {"warn", log::Level::warn},
                                                      {"error", log::Level::error},
                                                      {"off", log::Level::off}};
  CLI::App app_{"bailiff carries frozen questions to reviewers, and applies each answer exactly once.",
                "bailiff"};
  std::function<Exit()> chosen_;
  Options options_;
  std::string log_level_ = "warn";
  InputOptions input_;
  RunOptions run_;
  ListOptions list_;
  RetryOptions retry_;
  std::string id_;
  std::string folder_ = ".";
};

Exit execute(int argc, char** argv) {
  try {
    const Exit exit = CommandLine().execute(argc, argv);
    flush_output();
    return exit;
  } catch (const Failure& failure) {
    complain(failure.what());
    return failure.exit();
  } catch (const std::exception& error) {
    complain(error.what());
    return Exit::unfinished;
  }
}

}  // namespace
}  // namespace bailiff::cli

int main(int argc, char** argv) {
  return static_cast<int>(bailiff::cli::execute(argc, argv));
}
