// The commands of someone who has a gate and judges.

#include "cli/usage/command_line.hpp"

namespace bailiff::cli {

CLI::App& CommandLine::with_input(CLI::App& app, bool needs_file) {
  auto* file = app.add_option("FILE", input_.file, "A gate file, as YAML, JSON or JSON Lines; - for stdin")
                   ->required(needs_file)
                   ->type_name("");
  app.add_option("TEXT", input_.texts, "Files, folders, tables or items (default: the gate's own)")
      ->type_name("");
  option(app, "--include", "PATTERN", input_.include,
         "Of a folder, only this prose, or these other files too; may be repeated")
      ->needs(file);
  option(app, "--exclude", "PATTERN", input_.exclude, "Leave these files out; may be repeated")->needs(file);
  return app;
}

void CommandLine::with_leniency(CLI::App& app) {
  app.add_flag("--accept-flagged", run_.accepts.flagged, "Accept a pass that is flagged");
  app.add_flag("--accept-appeals", run_.accepts.appeals, "Let an appeal's verdict decide the exit status");
  share_option(app, "--min-pass", run_.accepts.min_pass,
               "Exit 0 if this share of the items passes, such as 95%");
}

CLI::Option* CommandLine::with_ledger(CLI::App& app, const std::string& description) {
  return option(app, "--ledger", "DIR", options_.ledger, description + " (default: the config's ledger)");
}

void CommandLine::with_what_ci_needs(CLI::App& app) {
  with_ledger(app, "Reuse the verdicts in this folder, and add new ones to it")->needs("FILE");
  app.add_flag("--pass-if-empty", input_.passes_if_empty, "With no TEXT, judge nothing and exit 0")
      ->needs("FILE");
  option(app, "--annotate", "FORMAT", run_.annotate, "github: also print the findings as workflow commands")
      ->check(CLI::IsMember({"github"}).description(""))
      ->needs("FILE")
      ->excludes("--json");
}

void CommandLine::with_asking(CLI::App& app) {
  app.add_flag("--wait", run_.wait, "Also wait for people, batches, and judges that need mending");
  app.add_flag("--retry-failed", run_.retry_failed, "Ask again about the items that failed");
  option(app, "--budget", "CAP", run_.budget,
         "The most that the gate may spend in all: 2.50 (dollars), 500ktokens or none");
  app.add_flag("--dry-run", run_.dry_run, "Only list the items, and say what they will cost");
}

CLI::App& CommandLine::with_authority(CLI::App& app) {
  option(app, "--grant", "NAME", input_.grants, "Let the handoffs set this permission; may be repeated");
  option(app, "--session", "ID", input_.session, "Ask in this session, which has its own spend and cap");
  return app;
}

void CommandLine::add_first_commands() {
  group_ = "Commands to start with";
  command("init", "Write a gate, a config, a story bible and three chapters to try",
          [this] { return init(options_, folder_); })
      .add_option("DIR", folder_, "Where (default: here)")
      ->type_name("");

  CLI::App& runs = with_authority(
      with_input(command("run", "Have each new or changed item judged, and report the verdicts",
                         [this] { return run(options_, input_, run_); })));
  option(runs, "--consumer", "NAME", run_.consumer, "The name on the receipts (default: cli)");
  with_asking(runs);
  runs.add_flag("--ask-erased", run_.ask_erased,
                "Ask about a text whose reject was erased before an upgrade");
  with_leniency(runs);
  with_what_ci_needs(runs);
  option(runs, "--report", "FILE", run_.report,
         "Also write a page (.html, .md), a table (.csv, .jsonl) or JUnit XML (.xml)");
  runs.footer(
      "Exit status: 0 all passed; 1 an item is rejected, or its pass is flagged;\n"
      "2 bad usage, input or config; 3 some item has no verdict; 130 interrupted.\n"
      "It is safe to stop at any moment: the same command goes on where it stopped.");

  CLI::App& tells = with_input(command("status", "Say where each item stands, and ask nobody",
                                       [this] { return status(options_, input_, run_); }),
                               false);
  with_leniency(tells);
  with_what_ci_needs(tells);
  option(tells, "--report", "FILE", run_.report, "Also write a page (.md) or a table (.csv, .jsonl)")
      ->needs("FILE");
  tells.footer(
      "With no FILE, it shows every gate as last run.\n"
      "It exits as `run` would, and with 3 if an item has yet to be asked.");

  command("view", "See the verdicts and their findings in a browser", [this] { return view(options_); });

  CLI::App& measures = with_authority(with_input(
      command("measure", "Compare judges with your labels, and say which verdicts they have earned",
              [this] { return measure(options_, input_, run_, measure_); })));
  option(measures, "--judges", "CLASSES", measure_.judges,
         "Cheapest first, such as cheap,strong+second (default: the gate's own)")
      ->delimiter(',');
  auto* target = share_option(measures, "--target", measure_.target,
                              "Build a ladder whose verdicts are right this often, such as 85%");
  share_option(measures, "--confidence", measure_.confidence, "Of the bounds and the ladder (default: 90%)");
  option(measures, "--last", "CLASS", measure_.last, "The person on the ladder's last rung (default: editor)")
      ->needs(target);
  option(measures, "--report", "FILE", run_.report, "Also write a page (.html)");
  with_asking(measures);
  measures.footer(
      "It changes no standing, and buys no answer that a judge has given.\n"
      "Exit status: 0 measured; 2 bad usage, input or config; 3 some answers are missing.");
}

void CommandLine::add_judge_commands() {
  group_ = "Commands for judges and their cost";
  command("doctor", "Try each judge in the config at no cost, and say what to mend", [this] {
    return doctor(options_, may_call_);
  }).add_flag("--call", may_call_, "Also put a small question to each model, which is billed");
  with_name(command("budget", "Show what a gate, a session or a token has spent, or set its cap",
                    [this] { return budget(options_, id_, run_.budget); }),
            "SESSION", "The session's id (for `run`, by default the gate's name), or token/NAME")
      .add_option("CAP", run_.budget, "2.50 (dollars), 500ktokens, both, or none")
      ->type_name("");

  CLI::App& appeals =
      with_authority(with_id(command("appeal", "Ask another judge about a verdict that you dispute",
                                     [this] { return appeal(options_, id_, appeal_, input_); }),
                             false));
  option(appeals, "--rejected", "GATE", appeal_.rejected_at,
         "In place of ID: every item that stands rejected at this gate")
      ->excludes("ID");
  option(appeals, "--reason", "TEXT", appeal_.reason, "Why. It is recorded, and the judge does not see it")
      ->required();
  option(appeals, "--class", "NAME", appeal_.worker_class, "Who hears it (default: the same worker class)");

  CLI::App& retries = with_id(command("retry", "Ask a failed or cancelled question again",
                                      [this] { return retry(options_, id_, retry_); }));
  option(retries, "--class", "NAME", retry_.worker_class, "Send it to this worker class instead");
  option(retries, "--policy", "YAML", retry_.policy, "Settings to replace, such as '{max_attempts: 10}'");

  with_id(
      command("cancel", "Withdraw a question that has no verdict", [this] { return cancel(options_, id_); }));

  CLI::App& relays = family("relay", "Carry a question to any chat by copy and paste");
  CLI::App& exports =
      with_id(command(relays, "export", "Print the text to paste, and keep the question for its reply",
                      [this] { return export_relay(options_, id_, relay_); }));
  option(exports, "--days", "N", relay_.days, "How long the reply may take (default: 7)")
      ->check(from_one_to(30));
  CLI::App& imports = command(relays, "import", "Take the chat's reply, as it was pasted",
                              [this] { return import_relay(options_, relay_); });
  option(imports, "FILE", "", relay_.file, "The reply (default: stdin)");
  option(imports, "--reviewer", "NAME", relay_.reviewer, "Who answered")->required();
  option(imports, "--session", "ID", relay_.session, "The chat that it was in, which is not one that asked")
      ->required();
  option(imports, "--provider", "NAME", relay_.provider, "For provenance");
  option(imports, "--model", "NAME", relay_.model, "For provenance");

  with_id(command("link", "Print a link by which a person can judge one item",
                  [this] { return review_link(options_, id_); }));
}

void CommandLine::add_evidence_commands() {
  group_ = "Commands for the record";
  CLI::App& shows = with_id(command("show", "Show an item's question, its verdict, and how it came about",
                                    [this] { return show(options_, id_, show_); }));
  option(shows, "--route", "NAME", show_.route, "For this route (default: the last used, or the first)")
      ->needs(shows.add_flag("--prompt", show_.prompt, "Print exactly what a route is sent"));

  with_name(command("history", "List an item's versions, what changed, and their verdicts",
                    [this] { return history(options_, id_); }),
            "RESOURCE", "Such as chapters/42.txt");

  CLI::App& lists = command("list", "List the questions that were asked (handoffs), oldest first",
                            [this] { return list(options_, list_); });
  option(lists, "--state", "STATE", list_.state, "queued, leased, validated, consumed, failed or cancelled");
  option(lists, "--session", "ID", list_.session, "Only those that this session asked for");
  option(lists, "--gate", "NAME", list_.gate, "Only those at this gate");
  option(lists, "--resource", "ID", list_.resource, "Only those about this resource");
  lists.add_option("--limit", list_.limit, "At most this many (default: all)")
      ->check(from_one_to(1'000'000'000))
      ->type_name("N");

  CLI::App& exports = command("export", "Print a bundle of evidence, which `bailiff check FILE` verifies",
                              [this] { return export_bundle(options_, list_); });
  option(exports, "--session", "ID", list_.session, "All that this session asked");
  option(exports, "--resource", "ID", list_.resource, "All that was asked about this resource");

  CLI::App& checks = command("check", "Audit the store and the ledger, or a bundle; exit 1 on damage",
                             [this] { return repair_ ? repair(options_) : check(options_, bundle_); });
  auto* bundle =
      option(checks, "BUNDLE", "", bundle_, "A file from `bailiff export`; - for stdin. It needs no store");
  checks.add_flag("--repair", repair_, "Rebuild the store's indexes, if that makes it sound")
      ->excludes(bundle);
  with_ledger(checks, "Verify this folder of verdicts")->excludes(bundle)->excludes("--repair");

  with_input(command("fingerprint", "Print each question's fingerprint",
                     [this] { return fingerprint(options_, input_); }));

  command(family("key", "Make keys that sign ledgers and bundles"), "create", "Print a new pair, this once",
          [this] { return create_key(options_); });
}

}  // namespace bailiff::cli
