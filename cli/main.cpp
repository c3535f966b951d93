#include <functional>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/commands.hpp"
#include "cli/output/terminal.hpp"
#include "gates/bad_input.hpp"
#include "platform/log.hpp"
#include "platform/processes.hpp"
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
    add_evidence_commands();
    add_keeping_commands();
    add_service_commands();
    add_cluster_commands();
    add_reviewer_commands();
    add_receipt_commands();
    add_record_commands();
    add_simulator();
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
    const bool serves = app_.got_subcommand("serve") || app_.got_subcommand("node");
    log::configure(log_levels_.at(log_level_.value_or(serves                       ? "info"
                                                      : app_.got_subcommand("sim") ? "off"
                                                                                   : "warn")),
                   serves ? log::Format::json : log::Format::text);
    raise_descriptor_limit();
    return chosen_();
  }

 private:
  void add_common_options(CLI::App& app) {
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
        ->check(CLI::IsMember(log_levels_).description(""))
        ->type_name("LEVEL")
        ->group(group);
  }

  CLI::App& command(const std::string& name, const std::string& summary, std::function<Exit()> action) {
    return command(app_, name, summary, std::move(action));
  }

  CLI::App& family(const std::string& name, const std::string& summary) {
    CLI::App& added =
        *app_.add_subcommand(name, summary)->group("Commands")->footer("")->require_subcommand(1);
    add_common_options(added);
    return added;
  }

  CLI::App& command(CLI::App& parent, const std::string& name, const std::string& summary,
                    std::function<Exit()> action) {
    CLI::App& added = *parent.add_subcommand(name, summary)->group("Commands")->footer("");
    added.callback([this, action = std::move(action)] { chosen_ = action; });
    add_common_options(added);
    return added;
  }

  CLI::App& with_input(CLI::App& app, bool needs_file = true) {
    auto* file = app.add_option("FILE", input_.file, "A gate file, as YAML, JSON or JSON Lines; - for stdin")
                     ->required(needs_file)
                     ->type_name("");
    app.add_option("TEXT", input_.texts, "Files, folders, tables or items (default: the gate's own)")
        ->type_name("");
    option(app, "--include", "PATTERN", input_.include,
           "Of a folder, only this prose, or these other files too; may be repeated")
        ->needs(file);
    option(app, "--exclude", "PATTERN", input_.exclude, "Leave these files out; may be repeated")
        ->needs(file);
    return app;
  }

  void with_leniency(CLI::App& app) {
    app.add_flag("--accept-flagged", run_.accepts.flagged, "Accept a pass that is flagged");
    app.add_flag("--accept-appeals", run_.accepts.appeals, "Let an appeal's verdict decide the exit status");
    share_option(app, "--min-pass", run_.accepts.min_pass,
                 "Exit 0 if this share of the items passes, such as 95%");
  }

  CLI::Option* with_ledger(CLI::App& app, const std::string& description) {
    return option(app, "--ledger", "DIR", options_.ledger, description + " (default: the config's ledger)");
  }

  void with_what_ci_needs(CLI::App& app) {
    with_ledger(app, "Carry verdicts from this folder, and keep them there")->needs("FILE");
    app.add_flag("--pass-if-empty", input_.passes_if_empty, "With no TEXT, judge nothing and exit 0")
        ->needs("FILE");
    option(app, "--annotate", "FORMAT", run_.annotate, "github: also print the findings as workflow commands")
        ->check(CLI::IsMember({"github"}).description(""))
        ->needs("FILE")
        ->excludes("--json");
  }

  void with_asking(CLI::App& app) {
    app.add_flag("--wait", run_.wait, "Also wait for what only a person can get going");
    app.add_flag("--retry-failed", run_.retry_failed, "Revive handoffs that have used up their attempts");
    option(app, "--budget", "CAP", run_.budget,
           "The most that the session may spend: 2.50 (dollars), 500ktokens or none");
    app.add_flag("--dry-run", run_.dry_run, "Only list the items, and say what they will cost");
  }

  CLI::App& with_authority(CLI::App& app) {
    option(app, "--grant", "NAME", input_.grants, "Let the handoffs set this permission; may be repeated");
    option(app, "--session", "ID", input_.session, "Ask in this session, which has its own spend and cap");
    return app;
  }

  CLI::App& with_id(CLI::App& app, bool is_required = true) {
    app.add_option("ID", id_, "An item's name, which means its verdict as it stands; or a handoff's id")
        ->required(is_required)
        ->type_name("");
    return app;
  }

  void add_input_commands() {
    command("init", "Write a config, a gate, a story bible and three chapters to try",
            [this] { return init(options_, folder_); })
        .add_option("DIR", folder_, "Where (default: here)")
        ->type_name("");

    CLI::App& runs =
        with_authority(with_input(command("run", "Ask each question once, and report the verdicts",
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
        "Exit status: 0 all passed; 1 a result is negative, flagged or lacks its verdict;\n"
        "2 bad usage, input or config; 3 some handoff has no result; 130 interrupted.\n"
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

    command("view", "Open the board in a browser", [this] { return view(options_); });

    CLI::App& measures = with_authority(with_input(
        command("measure", "Compare judges with your labels, and say which verdicts they have earned",
                [this] { return measure(options_, input_, run_, measure_); })));
    option(measures, "--judges", "CLASSES", measure_.judges,
           "Cheapest first, such as cheap,strong+second (default: the gate's own)")
        ->delimiter(',');
    auto* target = share_option(measures, "--target", measure_.target,
                                "Build a ladder whose verdicts are right this often, such as 85%");
    share_option(measures, "--confidence", measure_.confidence,
                 "Of the bounds and the ladder (default: 90%)");
    option(measures, "--last", "CLASS", measure_.last,
           "The person on the ladder's last rung (default: editor)")
        ->needs(target);
    option(measures, "--report", "FILE", run_.report, "Also write a page (.html)");
    with_asking(measures);
    measures.footer(
        "It changes no standing, and buys no answer that a judge has given.\n"
        "Exit status: 0 measured; 2 bad usage, input or config; 3 some answers are missing.");

    with_authority(with_input(command("submit", "Store the questions, and ask nobody yet",
                                      [this] { return submit(options_, input_); })));
    with_input(command("fingerprint", "Print each question's fingerprint",
                       [this] { return fingerprint(options_, input_); }));
  }

  void add_store_commands() {
    CLI::App& shows =
        with_id(command("show", "Tell one handoff's story", [this] { return show(options_, id_, show_); }));
    option(shows, "--route", "NAME", show_.route, "For this route (default: the last used, or the first)")
        ->needs(shows.add_flag("--prompt", show_.prompt, "Print exactly what a route is sent"));

    CLI::App& lists =
        command("list", "List handoffs, oldest first", [this] { return list(options_, list_); });
    option(lists, "--state", "STATE", list_.state,
           "queued, leased, validated, consumed, failed or cancelled");
    option(lists, "--session", "ID", list_.session, "Only those that this session asked for");
    option(lists, "--gate", "NAME", list_.gate, "Only those at this gate");
    option(lists, "--resource", "ID", list_.resource, "Only those about this resource");
    lists.add_option("--limit", list_.limit, "At most this many (default: all)")
        ->check(from_one_to(1'000'000'000))
        ->type_name("N");

    CLI::App& retries = with_id(command("retry", "Queue a failed or cancelled handoff again",
                                        [this] { return retry(options_, id_, retry_); }));
    option(retries, "--class", "NAME", retry_.worker_class, "Send it to this worker class instead");
    option(retries, "--policy", "YAML", retry_.policy, "Settings to replace, such as '{max_attempts: 10}'");

    with_id(command("cancel", "Stop a handoff that has no result", [this] { return cancel(options_, id_); }));
    command("doctor", "Try each route at no cost, and say what to mend", [this] {
      return doctor(options_, may_call_);
    }).add_flag("--call", may_call_, "Also put a small question to each model, which is billed");
    with_name(command("budget", "Show what a session or a token has spent, or set its cap",
                      [this] { return budget(options_, id_, run_.budget); }),
              "SESSION", "The session's id (for `run`, by default the gate's name), or token/NAME")
        .add_option("CAP", run_.budget, "2.50 (dollars), 500ktokens, both, or none")
        ->type_name("");
  }

  void add_evidence_commands() {
    CLI::App& appeals =
        with_authority(with_id(command("appeal", "Ask a decided question again, at a new gate",
                                       [this] { return appeal(options_, id_, appeal_, input_); }),
                               false));
    option(appeals, "--rejected", "GATE", appeal_.rejected_at,
           "In place of ID: every item that stands rejected at this gate")
        ->excludes("ID");
    option(appeals, "--reason", "TEXT", appeal_.reason,
           "Why. It is recorded, and the reviewer does not see it")
        ->required();
    option(appeals, "--class", "NAME", appeal_.worker_class, "Who hears it (default: the same worker class)");

    with_name(command("history", "List an item's versions, what changed, and their verdicts",
                      [this] { return history(options_, id_); }),
              "RESOURCE", "Such as chapters/42.txt");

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

    command(family("key", "Make keys that sign ledgers and bundles"), "create", "Print a new pair, this once",
            [this] { return create_key(options_); });
  }

  void add_keeping_commands() {
    with_name(command("backup", "Copy the store to a file, even while it is served",
                      [this] { return backup(options_, id_); }),
              "FILE", "A new file");

    CLI::App& restores = command("restore", "Bring a backup back, and void what it cannot know of",
                                 [this] { return restore(options_, restore_); });
    auto* file =
        option(restores, "FILE", "", restore_.file, "From `bailiff backup`, or a copy of a bailiff.db");
    restores.add_flag("--replace", restore_.replace, "Set the data folder's own store aside")->needs(file);
    restores.add_flag("--allow-damage", restore_.allow_damage, "Go on even if the audit finds faults")
        ->needs(file);
    option(restores, "--store", "URL", restore_.store,
           "In place of FILE: a PostgreSQL database that has gone back in time")
        ->excludes(file);

    CLI::App& prunes = command("prune", "Erase the text of old, finished work for good",
                               [this] { return prune(options_, prune_); });
    option(prunes, "--older-than", "AGE", prune_.older_than, "Untouched for this long: 12h, 90d, 2w or 1y")
        ->required();
    prunes.add_flag("--unconsumed", prune_.unconsumed, "Also results and events that nobody has consumed");
    CLI::App& forgets = with_name(command("forget", "Erase all text about one resource for good",
                                          [this] { return forget(options_, id_, prune_); }),
                                  "RESOURCE", "Such as chapters/42.txt. Its open handoffs are cancelled");
    forgets.add_flag("--copies", prune_.copies, "Also erase its copies in checkpoints and other events");
    with_ledger(forgets, "Name the entries here that may quote it");
    for (CLI::App* erases : {&prunes, &forgets}) {
      erases->add_flag("--dry-run", prune_.dry_run, "Only count");
      erases->add_flag("--no-compact", prune_.no_compact, "Do not rewrite the files, which pauses a server");
    }
  }

  template <class Target>
  static CLI::Option* option(CLI::App& app, const std::string& name, const std::string& type, Target& target,
                             const std::string& description) {
    return app.add_option(name, target, description)->type_name(type)->allow_extra_args(false);
  }

  static CLI::Option* share_option(CLI::App& app, const std::string& name,
                                   std::optional<gates::Share>& target, const std::string& description) {
    const auto read = [name, &target](const std::string& given) {
      target = gates::share_in(given);
      if (!target) throw CLI::ValidationError(name, "write a percentage, such as 95% or 100%");
    };
    return app.add_option_function<std::string>(name, read, description)->type_name("SHARE");
  }

  static CLI::Validator from_one_to(std::int64_t most) {
    return CLI::Range(std::int64_t{1}, most).description("");
  }

  void add_service_commands() {
    CLI::App& serves = command("serve", "Answer over HTTP, run the routes, and call the consumers",
                               [this] { return serve(options_, serve_); });
    option(serves, "--listen", "HOST:PORT", serve_.listen,
           "Where (default: 127.0.0.1:7433; port 0 takes a free one)");
    auto* certificate = option(serves, "--tls-cert", "FILE", serve_.certificate,
                               "Speak TLS, with this PEM certificate chain");
    certificate->needs(
        option(serves, "--tls-key", "FILE", serve_.key, "The certificate's private key")->needs(certificate));
    serves.add_flag("--allow-plain-http", serve_.allow_plain, "Listen beyond loopback without TLS");
    option(serves, "--allow-host", "NAME", serve_.hosts,
           "Another name by which clients reach it; may be repeated");
    option(serves, "--max-calls", "N", serve_.max_calls, "Calls in hand before 429 (default: 4096)")
        ->check(from_one_to(1'000'000));
    option(serves, "--client-timeout-ms", "N", serve_.client_timeout_ms,
           "Time to send a request's head (default: 10000)")
        ->check(from_one_to(3'600'000));

    auto* store = option(serves, "--store", "URL", serve_.store,
                         "Keep the store in PostgreSQL, where several servers can share it: postgres://...");
    option(serves, "--tenure-ms", "N", serve_.tenure_ms,
           "How long it stays active without word from PostgreSQL (default: 3000)")
        ->check(CLI::Range(std::int64_t{500}, std::int64_t{600'000}).description(""))
        ->needs(store);
    auto* member = option(serves, "--cluster-cert", "FILE", serve_.cluster_certificate,
                          "Admit nodes and other servers. `bailiff cluster init` makes the file");
    option(serves, "--cluster-listen", "HOST:PORT", serve_.cluster_listen, "Where (default: 127.0.0.1:7434)")
        ->needs(member);
    option(serves, "--cluster-address", "HOST:PORT", serve_.cluster_address,
           "Where they reach that port, if not by its own address")
        ->needs(member);

    option(serves, "--fault", "POINT=HOW", serve_.faults,
           "For testing: crash[:NTH], error[:NTH] or delay[:MS] at a point; may be repeated");

    CLI::App& works = command("worker", "Claim work, and answer it with a command",
                              [this] { return work(options_, worker_); });
    works
        .add_option("COMMAND", worker_.command,
                    "After --. It gets the packet on stdin, and answers on stdout")
        ->required()
        ->type_name("");
    option(works, "--class", "NAME", worker_.worker_class,
           "The worker class to claim for (default: reviewer)");
    option(works, "--capability", "NAME", worker_.capabilities, "A capability to declare; may be repeated");
    option(works, "--env", "NAME", worker_.env, "A variable to pass on to the command; may be repeated");
    option(works, "--session", "ID", worker_.session, "Its worker_session_id (default: a new one)");
    option(works, "--provider", "NAME", worker_.provider, "For provenance");
    option(works, "--model", "NAME", worker_.model, "For provenance");
    option(works, "--concurrency", "N", worker_.concurrency, "How many attempts at once (default: 1)")
        ->check(from_one_to(1000));
    option(works, "--lease-ms", "N", worker_.lease_ms, "In place of each handoff's own");
    option(works, "--timeout-ms", "N", worker_.timeout_ms, "For each run of the command (default: 120000)")
        ->check(from_one_to(2'592'000'000));
    works.add_flag("--until-idle", worker_.until_idle, "Exit when nothing is ready to claim");
  }

  void add_cluster_commands() {
    CLI::App& nodes = command("node", "Run this machine's routes for a server elsewhere",
                              [this] { return run_node(options_, node_); });
    option(nodes, "--join", "HOST:PORT", node_.addresses, "The servers' cluster ports, with commas between")
        ->required()
        ->delimiter(',');
    option(nodes, "--cluster-cert", "FILE", node_.certificate,
           "This node's file, from `bailiff cluster init`");
    option(nodes, "--drain-ms", "N", node_.drain_ms,
           "Time for its calls to finish after SIGTERM (default: 60000)")
        ->check(CLI::Range(std::int64_t{0}, std::int64_t{86'400'000}).description(""));

    CLI::App& clusters = family("cluster", "Make a cluster's certificates, or show its members");
    CLI::App& inits = command(clusters, "init", "Make an authority, and a certificate for each member",
                              [this] { return init_cluster(options_, cluster_); });
    option(inits, "DIR", "", cluster_.folder, "Where (default: cluster). An authority that is there is used");
    option(inits, "--servers", "NAMES", cluster_.servers, "With commas between (default: server-1,server-2)")
        ->delimiter(',');
    option(inits, "--nodes", "NAMES", cluster_.nodes, "With commas between (default: node-1,node-2)")
        ->delimiter(',');
    command(clusters, "status", "List the servers and the worker nodes",
            [this] { return cluster_status(options_); });

    with_name(command(family("store", "Move the store"), "copy",
                      "Copy the data folder's store to PostgreSQL, whole",
                      [this] { return copy_store(options_, id_); }),
              "URL", "postgres://USER@HOST/DATABASE");
  }

  void add_reviewer_commands() {
    CLI::App& speaks = command("mcp", "Give an agent its tools, over MCP on stdio", [this] {
      return mcp_.gates.empty() ? serve_mcp(options_, mcp_) : serve_gates(options_, mcp_);
    });
    auto* gate = speaks.add_option("--gate", mcp_.gates, "Offer only judge and status, for these gate files")
                     ->type_name("FILE");
    option(speaks, "--budget", "CAP", mcp_.budget, "The most that each gate may spend, as for run")
        ->needs(gate);
    with_ledger(speaks, "As for run")->needs(gate);
    option(speaks, "--role", "ROLE", mcp_.role,
           "manager, which asks, or worker, which answers; it offers all their tools")
        ->excludes(gate)
        ->check(CLI::IsMember({"manager", "worker"}).description(""));
    option(speaks, "--name", "NAME", mcp_.name, "Its identity, to keep across restarts (default: a new one)")
        ->excludes(gate);

    CLI::App& relays = family("relay", "Carry a question to any chat by copy and paste");
    CLI::App& exports = with_id(command(relays, "export", "Lease a handoff, and print the text to paste",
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

    with_id(command("link", "Print a link by which a person can answer one handoff",
                    [this] { return review_link(options_, id_); }));
  }

  void with_terms(CLI::App& app) {
    option(app, "--consumer", "NAME", consume_.consumer, "The name on the receipt (default: cli)");
    option(app, "--fingerprint", "HASH", consume_.fingerprint,
           "Stop unless the question has this fingerprint");
    option(app, "--result-hash", "HASH", consume_.result_hash,
           "Stop unless the result or payload has this hash");
    option(app, "--checkpoint", "YAML", consume_.checkpoint,
           "{session_id, expected_version, state}, committed with the receipt");
    app.add_flag("--hold", consume_.hold, "Leave the effect pending until `bailiff ack`");
  }

  CLI::App& with_name(CLI::App& app, const std::string& name, const std::string& description) {
    option(app, name, "", id_, description)->required();
    return app;
  }

  void add_receipt_commands() {
    with_terms(with_id(command("consume", "Take a result, once for each consumer",
                               [this] { return consume(options_, id_, consume_); })));
    with_name(
        command("ack", "Confirm the effect of a held receipt", [this] { return acknowledge(options_, id_); }),
        "RECEIPT", "The receipt's id");
    command("effects", "List effects that are pending or in doubt", [this] {
      return list_effects(options_, only_in_doubt_);
    }).add_flag("--in-doubt", only_in_doubt_, "Only those that a person must settle");
    CLI::App& settles = command("settle", "Say whether an effect in doubt took place", [this] {
      if (applied_ == not_applied_) throw Failure(Exit::bad_input, "Say which: --applied, or --not-applied.");
      return settle(options_, id_, call_, applied_);
    });
    with_name(settles, "RECEIPT", "The receipt's id").add_flag("--applied", applied_, "It did");
    settles.add_flag("--not-applied", not_applied_, "It did not; call the consumer again");
    option(settles, "--call", "N", call_,
           "The call that you looked into, as `bailiff effects` numbers it (default: 1)")
        ->check(from_one_to(1'000'000'000));
  }

  void add_record_commands() {
    CLI::App& events = family("event", "Post, list or consume events");
    CLI::App& posts = command(events, "post", "Store an event, and print its id",
                              [this] { return post_event(options_, event_); });
    option(posts, "TYPE", "", event_.type, "Such as resume_request")->required();
    option(posts, "--key", "KEY", event_.key, "Its idempotency key")->required();
    option(posts, "--payload", "YAML", event_.payload, "JSON, YAML or @FILE (default: {})");
    option(posts, "--session", "ID", event_.session, "The session that it is for");
    option(posts, "--resource", "ID", event_.resource, "What it is about");
    CLI::App& lists = command(events, "list", "List events, oldest first",
                              [this] { return list_events(options_, event_); });
    option(lists, "--type", "TYPE", event_.type, "Only those of this type");
    option(lists, "--session", "ID", event_.session, "Only those for this session");
    lists.add_flag("--follow", event_.follow, "Go on printing new ones");
    with_terms(with_name(command(events, "consume", "Take an event, once for each consumer",
                                 [this] { return consume_event(options_, id_, consume_); }),
                         "ID", "The event's id"));

    CLI::App& sessions = family("session", "Show a session, or store its checkpoint");
    CLI::App& shows = command(sessions, "show", "All that a restarted manager needs",
                              [this] { return show_session(options_, id_, session_); });
    option(with_name(shows, "ID", "The session's id"), "--consumer", "NAME", session_.consumer,
           "List the results that this consumer has not taken");
    CLI::App& puts = with_name(command(sessions, "put", "Store a checkpoint",
                                       [this] { return put_session(options_, id_, session_); }),
                               "ID", "The session's id");
    option(puts, "--expect", "VERSION", session_.expected_version,
           "The version that it is at; 0 for a new one")
        ->required();
    option(puts, "--state", "YAML", session_.state, "JSON, YAML or @FILE")->required();

    CLI::App& tokens = family("token", "Create, list or revoke tokens");
    CLI::App& creates = with_name(command(tokens, "create", "Make a token, and print it this once",
                                          [this] { return create_token(options_, id_, token_); }),
                                  "NAME", "Its caller's identity");
    option(creates, "--scope", "SCOPE", token_.scopes,
           "manage, work, relay, observe, admin or grant:NAME; may be repeated")
        ->required()
        ->delimiter(',');
    option(creates, "--class", "NAME", token_.worker_classes,
           "It may claim only for this worker class; may be repeated");
    option(creates, "--resource-prefix", "TEXT", token_.resource_prefix,
           "It reaches only resources that start with this");
    option(creates, "--session-prefix", "TEXT", token_.session_prefix,
           "It reaches only sessions that start with this");
    command(tokens, "list", "List tokens, without their secrets", [this] { return list_tokens(options_); });
    with_name(
        command(tokens, "revoke", "Revoke a token for good", [this] { return revoke_token(options_, id_); }),
        "NAME", "The token's name");
  }

  void add_simulator() {
    CLI::App& sims = command("sim", "Simulate failures, and check that every promise holds",
                             [this] { return simulate(options_, sim_); });
    auto* scenario = option(sims, "SCENARIO", "", sim_.scenario, "A YAML file, or a name from --list");
    auto* seed = option(sims, "--seed", "N", sim_.seed, "Run this seed. Without a scenario, it picks one");
    auto* seeds = option(sims, "--seeds", "A..B", sim_.seeds, "Run each of these")->excludes(seed);
    option(sims, "--jobs", "N", sim_.jobs, "Seeds at once (default: one for each core)")
        ->check(from_one_to(256))
        ->needs(seeds);
    sims.add_flag("--keep-going", sim_.keep_going, "Go on after a seed that breaks a promise")->needs(seeds);
    option(sims, "--policy", "YAML", sim_.policy, "Settings to replace, such as '{lease_ms: 5000}'");
    sims.add_flag("--story", sim_.story, "Tell the story however long it is")->excludes(seeds);
    sims.add_flag("--no-shrink", sim_.as_is, "Leave a run that breaks a promise as it is")->excludes(seeds);
    option(sims, "--timeline", "FILE", sim_.timeline, "Draw the run, as one HTML page")->excludes(seeds);
    option(sims, "--save", "FILE", sim_.save, "Write the scenario as YAML; the shrunk one if there is one")
        ->excludes(seeds);
    for (auto* alone :
         {sims.add_flag("--list", sim_.list, "List the named scenarios"),
          sims.add_flag("--list-faults", sim_.list_faults, "List the fault points and the kinds of fault"),
          option(sims, "--history", "FILE", sim_.history,
                 "Check a real server's recorded history against its store")})
      alone->excludes(scenario)->excludes(seed)->excludes(seeds);
    sims.footer("Exit status: 0 every promise held; 1 one was broken; 2 bad usage or input.");
  }

  std::string usage_mistake(const CLI::ParseError& error) {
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

  const std::map<std::string, log::Level> log_levels_{{"debug", log::Level::debug},
                                                      {"info", log::Level::info},
                                                      {"warn", log::Level::warn},
                                                      {"error", log::Level::error},
                                                      {"off", log::Level::off}};
  CLI::App app_{"bailiff carries frozen questions to reviewers, and applies each answer exactly once.",
                "bailiff"};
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

Exit execute(int argc, char** argv) {
  try {
    const Exit exit = CommandLine().execute(argc, argv);
    flush_output();
    return exit;
  } catch (const Failure& failure) {
    complain(failure.what());
    return failure.exit();
  } catch (const gates::BadInput& mistakes) {
    for (const std::string& line : text::split(mistakes.what(), '\n')) complain(line);
    return Exit::bad_input;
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
