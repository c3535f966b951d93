// The commands that agents, workers and pipelines call.

#include "cli/usage/command_line.hpp"

namespace bailiff::cli {

void CommandLine::with_terms(CLI::App& app) {
  option(app, "--consumer", "NAME", consume_.consumer, "The name on the receipt (default: cli)");
  option(app, "--fingerprint", "HASH", consume_.fingerprint, "Stop unless the question has this fingerprint");
  option(app, "--result-hash", "HASH", consume_.result_hash,
         "Stop unless the result or payload has this hash");
  option(app, "--checkpoint", "YAML", consume_.checkpoint,
         "{session_id, expected_version, state}, committed with the receipt");
  app.add_flag("--hold", consume_.hold, "Leave the effect pending until `bailiff ack`");
}

void CommandLine::add_program_commands() {
  group_ = "Commands for agents and pipelines";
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

  CLI::App& works = command("worker", "Claim work, and answer it with a command",
                            [this] { return work(options_, worker_); });
  works
      .add_option("COMMAND", worker_.command, "After --. It gets the packet on stdin, and answers on stdout")
      ->required()
      ->type_name("");
  option(works, "--class", "NAME", worker_.worker_class, "The worker class to claim for (default: reviewer)");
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

  with_authority(with_input(command("submit", "Store the questions, and ask nobody yet",
                                    [this] { return submit(options_, input_); })));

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

  CLI::App& events = family("event", "Post, list or consume events");
  CLI::App& posts = command(events, "post", "Store an event, and print its id",
                            [this] { return post_event(options_, event_); });
  option(posts, "TYPE", "", event_.type, "Such as resume_request")->required();
  option(posts, "--key", "KEY", event_.key, "Its idempotency key")->required();
  option(posts, "--payload", "YAML", event_.payload, "JSON, YAML or @FILE (default: {})");
  option(posts, "--session", "ID", event_.session, "The session that it is for");
  option(posts, "--resource", "ID", event_.resource, "What it is about");
  CLI::App& lists =
      command(events, "list", "List events, oldest first", [this] { return list_events(options_, event_); });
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
  CLI::App& puts = with_name(
      command(sessions, "put", "Store a checkpoint", [this] { return put_session(options_, id_, session_); }),
      "ID", "The session's id");
  option(puts, "--expect", "VERSION", session_.expected_version, "The version that it is at; 0 for a new one")
      ->required();
  option(puts, "--state", "YAML", session_.state, "JSON, YAML or @FILE")->required();
}

}  // namespace bailiff::cli
