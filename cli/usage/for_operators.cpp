// The commands of someone who keeps a store or runs servers.

#include "cli/usage/command_line.hpp"

namespace bailiff::cli {

void CommandLine::add_keeping_commands() {
  group_ = "Commands for keeping a store";
  with_name(command("backup", "Copy the store to a file, even while it is served",
                    [this] { return backup(options_, id_); }),
            "FILE", "A new file");

  CLI::App& restores = command("restore", "Put a backup in place of the store",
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
  CLI::App& forgets = with_name(command("forget", "Erase all text about one item for good",
                                        [this] { return forget(options_, id_, prune_); }),
                                "RESOURCE", "Such as chapters/42.txt. Its open handoffs are cancelled");
  forgets.add_flag("--copies", prune_.copies, "Also erase its copies in checkpoints and other events");
  with_ledger(forgets, "Name the entries here that may quote it");
  for (CLI::App* erases : {&prunes, &forgets}) {
    erases->add_flag("--dry-run", prune_.dry_run, "Only count");
    erases->add_flag("--no-compact", prune_.no_compact, "Do not rewrite the files, which pauses a server");
  }

  with_name(
      command(family("store", "Move the store"), "copy", "Copy the data folder's store to PostgreSQL, whole",
              [this] { return copy_store(options_, id_); }),
      "URL", "postgres://USER@HOST/DATABASE");
}

void CommandLine::add_server_commands() {
  group_ = "Commands for servers";
  CLI::App& serves = command("serve", "Serve the web page and the HTTP API, and keep the judges working",
                             [this] { return serve(options_, serve_); });
  option(serves, "--listen", "HOST:PORT", serve_.listen,
         "Where (default: 127.0.0.1:7433; port 0 takes a free one)");
  auto* certificate =
      option(serves, "--tls-cert", "FILE", serve_.certificate, "Speak TLS, with this PEM certificate chain");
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

  CLI::App& nodes = command("node", "Run this machine's routes for a server elsewhere",
                            [this] { return run_node(options_, node_); });
  option(nodes, "--join", "HOST:PORT", node_.addresses, "The servers' cluster ports, with commas between")
      ->required()
      ->delimiter(',');
  option(nodes, "--cluster-cert", "FILE", node_.certificate, "This node's file, from `bailiff cluster init`");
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
}

void CommandLine::add_simulator() {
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
  sims.add_flag("--story", sim_.story, "Tell the story even if it has over 100 steps")->excludes(seeds);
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

}  // namespace bailiff::cli
