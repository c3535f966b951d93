#pragma once

#include <functional>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/commands.hpp"

namespace bailiff::cli {

/// The commands and their options. The man page and the completions are made from its --help.
class CommandLine {
 public:
  CommandLine();

  Exit execute(int argc, char** argv);

 private:
  void add_first_commands();
  void add_judge_commands();
  void add_evidence_commands();
  void add_keeping_commands();
  void add_server_commands();
  void add_simulator();
  void add_program_commands();

  CLI::App& command(const std::string& name, const std::string& summary, std::function<Exit()> action);
  /// A command that has commands of its own.
  CLI::App& family(const std::string& name, const std::string& summary);
  CLI::App& command(CLI::App& parent, const std::string& name, const std::string& summary,
                    std::function<Exit()> action);

  void add_common_options(CLI::App& app);
  CLI::App& with_input(CLI::App& app, bool needs_file = true);
  void with_leniency(CLI::App& app);
  CLI::Option* with_ledger(CLI::App& app, const std::string& description);
  void with_what_ci_needs(CLI::App& app);
  void with_asking(CLI::App& app);
  CLI::App& with_authority(CLI::App& app);
  CLI::App& with_id(CLI::App& app, bool is_required = true);
  CLI::App& with_name(CLI::App& app, const std::string& name, const std::string& description);
  void with_terms(CLI::App& app);

  template <class Target>
  static CLI::Option* option(CLI::App& app, const std::string& name, const std::string& type, Target& target,
                             const std::string& description) {
    return app.add_option(name, target, description)->type_name(type)->allow_extra_args(false);
  }
  static CLI::Option* share_option(CLI::App& app, const std::string& name,
                                   std::optional<gates::Share>& target, const std::string& description);
  static CLI::Validator from_one_to(std::int64_t most);

  std::string usage_mistake(const CLI::ParseError& error);

  CLI::App app_{
      "bailiff checks chapters or rows against your rules, with a model, a program or a person as judge.",
      "bailiff"};
  /// The heading in --help of the commands that are being added.
  std::string group_;
  std::function<Exit()> chosen_;
  Options options_;
  std::optional<std::string> log_level_;
  InputOptions input_;
  RunOptions run_;
  MeasureOptions measure_;
  ShowOptions show_;
  ListOptions list_;
  RetryOptions retry_;
  AppealOptions appeal_;
  std::optional<std::string> bundle_;
  ConsumeOptions consume_;
  EventOptions event_;
  SessionOptions session_;
  TokenOptions token_;
  ServeOptions serve_;
  NodeOptions node_;
  ClusterOptions cluster_;
  WorkerOptions worker_;
  McpOptions mcp_;
  RelayOptions relay_;
  SimOptions sim_;
  RestoreOptions restore_;
  PruneOptions prune_;
  bool only_in_doubt_ = false;
  std::int64_t call_ = 1;
  bool repair_ = false;
  bool applied_ = false;
  bool not_applied_ = false;
  std::string id_;
  bool may_call_ = false;
  std::string folder_ = ".";
};

}  // namespace bailiff::cli
