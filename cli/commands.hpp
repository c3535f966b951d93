#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "gates/share.hpp"

namespace bailiff::cli {

enum class Exit {
  ok = 0,
  /// `run`, `status`: a verdict is not a clean pass. `check`, `restore`: it found damage. `sim`: a promise
  /// was broken. `doctor`: something needs mending.
  negative = 1,
  bad_input = 2,
  /// `run`, `status`: some item has no verdict. Any command: the store could not be used.
  unfinished = 3,
  interrupted = 130
};

/// Ends a command, with a message that says what happened and what to do.
class Failure : public std::runtime_error {
 public:
  Failure(Exit exit, const std::string& message) : std::runtime_error(message), exit_(exit) {}
  [[nodiscard]] Exit exit() const { return exit_; }

 private:
  Exit exit_;
};

/// Those that every command takes.
struct Options {
  std::string config;
  std::string data;
  std::string encoding;
  std::string server;
  std::string ca_file;
  bool json = false;
  /// For the few that read a ledger.
  std::string ledger;
};

struct InputOptions {
  std::string file;
  std::vector<std::string> texts;
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  std::vector<std::string> grants;
  /// In place of each handoff's own.
  std::optional<std::string> session;
  /// With no `texts`, there is nothing to judge.
  bool passes_if_empty = false;
};

/// What counts as a pass for the exit status.
struct Leniency {
  bool flagged = false;
  bool appeals = false;
  /// It is enough that this share of the items passes.
  std::optional<gates::Share> min_pass;
};

struct RunOptions {
  std::string consumer = "cli";
  bool wait = false;
  bool retry_failed = false;
  bool ask_erased = false;
  Leniency accepts;
  std::optional<std::string> report;
  std::vector<std::string> budget;
  bool dry_run = false;
  /// Empty, or `github`.
  std::string annotate;
};

struct MeasureOptions {
  std::vector<std::string> judges;
  std::optional<gates::Share> target;
  std::optional<gates::Share> confidence;
  std::string last = "editor";
};

struct ShowOptions {
  bool prompt = false;
  std::optional<std::string> route;
};

struct ListOptions {
  std::optional<std::string> state;
  std::optional<std::string> session;
  std::optional<std::string> gate;
  std::optional<std::string> resource;
  /// 0 for all.
  std::size_t limit = 0;
};

struct RetryOptions {
  std::optional<std::string> worker_class;
  std::optional<std::string> policy;
};

struct AppealOptions {
  std::string reason;
  /// In place of one handoff: a gate, or its file.
  std::optional<std::string> rejected_at;
  std::optional<std::string> worker_class;
};

struct ConsumeOptions {
  std::string consumer = "cli";
  std::optional<std::string> fingerprint;
  std::optional<std::string> result_hash;
  std::optional<std::string> checkpoint;
  bool hold = false;
};

struct EventOptions {
  std::optional<std::string> type;
  std::string key;
  std::string payload = "{}";
  std::optional<std::string> session;
  std::optional<std::string> resource;
  bool follow = false;
};

struct SessionOptions {
  std::optional<std::string> consumer;
  std::int64_t expected_version = 0;
  std::string state;
};

struct TokenOptions {
  std::vector<std::string> scopes;
  std::vector<std::string> worker_classes;
  std::optional<std::string> resource_prefix;
  std::optional<std::string> session_prefix;
};

struct ServeOptions {
  std::string listen = "127.0.0.1:7433";
  std::string certificate;
  std::string key;
  bool allow_plain = false;
  std::vector<std::string> hosts;
  std::optional<std::int64_t> max_calls;
  std::int64_t client_timeout_ms = 10000;
  std::vector<std::string> faults;
  std::optional<std::string> store;
  std::optional<std::int64_t> tenure_ms;
  std::optional<std::string> cluster_certificate;
  std::string cluster_listen = "127.0.0.1:7434";
  std::optional<std::string> cluster_address;
};

struct NodeOptions {
  std::vector<std::string> addresses;
  std::string certificate;
  std::int64_t drain_ms = 60000;
};

struct ClusterOptions {
  std::string folder = "cluster";
  std::vector<std::string> servers;
  std::vector<std::string> nodes;
};

struct SimOptions {
  /// A file, or the name of one that is built in.
  std::string scenario;
  std::optional<std::string> seed;
  std::optional<std::string> seeds;
  /// 0 for one on each core.
  std::size_t jobs = 0;
  bool keep_going = false;
  std::optional<std::string> policy;
  bool story = false;
  bool as_is = false;
  std::string timeline;
  std::string save;
  std::string history;
  bool list = false;
  bool list_faults = false;
};

struct RestoreOptions {
  std::string file;
  std::optional<std::string> store;
  bool replace = false;
  bool allow_damage = false;
};

struct PruneOptions {
  std::string older_than;
  bool unconsumed = false;
  bool dry_run = false;
  bool no_compact = false;
  bool copies = false;
};

struct McpOptions {
  std::string role;
  std::optional<std::string> name;
  /// In place of a role: the files of the gates that the agent may put its texts to.
  std::vector<std::string> gates;
  std::vector<std::string> budget;
};

struct RelayOptions {
  std::int64_t days = 7;
  std::string file = "-";
  std::string reviewer;
  std::string session;
  std::optional<std::string> provider;
  std::optional<std::string> model;
};

struct WorkerOptions {
  std::vector<std::string> command;
  std::string worker_class = "reviewer";
  std::vector<std::string> capabilities;
  std::vector<std::string> env;
  std::optional<std::string> session;
  std::optional<std::string> provider;
  std::optional<std::string> model;
  std::size_t concurrency = 1;
  std::optional<std::int64_t> lease_ms;
  std::int64_t timeout_ms = 120000;
  bool until_idle = false;
};

Exit init(const Options& options, const std::string& folder);
Exit run(const Options& options, const InputOptions& input, const RunOptions& how);
Exit status(const Options& options, const InputOptions& input, const RunOptions& how);
Exit view(const Options& options);
Exit measure(const Options& options, const InputOptions& input, const RunOptions& how,
             const MeasureOptions& what);
Exit submit(const Options& options, const InputOptions& input);
Exit fingerprint(const Options& options, const InputOptions& input);
Exit show(const Options& options, const std::string& id, const ShowOptions& how);
Exit list(const Options& options, const ListOptions& which);
Exit retry(const Options& options, const std::string& id, const RetryOptions& how);
Exit cancel(const Options& options, const std::string& id);
Exit appeal(const Options& options, const std::string& id, const AppealOptions& how,
            const InputOptions& authority);
Exit history(const Options& options, const std::string& resource);
Exit export_bundle(const Options& options, const ListOptions& which);
/// With a `bundle`, no store is opened.
Exit check(const Options& options, const std::optional<std::string>& bundle);
Exit repair(const Options& options);
Exit backup(const Options& options, const std::string& file);
Exit restore(const Options& options, const RestoreOptions& how);
Exit prune(const Options& options, const PruneOptions& how);
Exit forget(const Options& options, const std::string& resource, const PruneOptions& how);
Exit doctor(const Options& options, bool may_call);
Exit budget(const Options& options, const std::string& session_id, const std::vector<std::string>& caps);
Exit consume(const Options& options, const std::string& id, const ConsumeOptions& how);
Exit list_effects(const Options& options, bool only_in_doubt);
Exit acknowledge(const Options& options, const std::string& receipt_id);
Exit settle(const Options& options, const std::string& receipt_id, std::int64_t call, bool applied);
Exit post_event(const Options& options, const EventOptions& event);
Exit list_events(const Options& options, const EventOptions& which);
Exit consume_event(const Options& options, const std::string& id, const ConsumeOptions& how);
Exit show_session(const Options& options, const std::string& id, const SessionOptions& how);
Exit put_session(const Options& options, const std::string& id, const SessionOptions& how);
Exit create_token(const Options& options, const std::string& name, const TokenOptions& token);
Exit list_tokens(const Options& options);
Exit revoke_token(const Options& options, const std::string& name);
Exit serve(const Options& options, const ServeOptions& how);
Exit run_node(const Options& options, const NodeOptions& how);
Exit init_cluster(const Options& options, const ClusterOptions& how);
Exit cluster_status(const Options& options);
Exit copy_store(const Options& options, const std::string& url);
Exit work(const Options& options, const WorkerOptions& how);
Exit serve_mcp(const Options& options, const McpOptions& how);
Exit serve_gates(const Options& options, const McpOptions& how);
Exit create_key(const Options& options);
Exit export_relay(const Options& options, const std::string& id, const RelayOptions& how);
Exit import_relay(const Options& options, const RelayOptions& how);
Exit review_link(const Options& options, const std::string& id);
Exit simulate(const Options& options, const SimOptions& how);
Exit judge_history(const Options& options, const std::string& file);

}  // namespace bailiff::cli
